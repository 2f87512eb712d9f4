// Gao, Zhou, Zhang, Zhou and Xue: three kinds of contrast between 2DPCA features of patches.
// Equation numbers are the paper's.
#include <algorithm>
#include <cmath>
#include <span>

#include "image/color.hpp"
#include "image/statistics.hpp"
#include "maps/postprocess.hpp"
#include "maps/scale_fusion.hpp"
#include "patches/landmark_cut.hpp"
#include "patches/local_contrast.hpp"
#include "patches/patch_grid_kernels.hpp"
#include "patches/pca2d.hpp"
#include "runtime/costs.hpp"

namespace popout {
namespace detail {
namespace {

constexpr int max_contrast_patch_size = 256;
// With a smaller sigma, the neighbors' weights are below float precision.
constexpr double min_sigma = 0.3, max_sigma = 1e6;
// Below this ‖Z‖², a patch differs from the mean only by rounding error.
constexpr float min_energy = 1e-7f;
// Below this mean ‖Z‖², all patches form one cluster.
constexpr double min_mean_energy = 1e-6;
// Normalized Cut caches its matrices for one patch per this many pixels, which bounds their memory.
constexpr int pixels_per_cached_patch = 36;
// One patch size needs up to 35 bytes per pixel, so larger images process the sizes sequentially.
constexpr std::int64_t max_concurrent_pixels = 500'000;

// The paper prints no minus sign, but its text says that rare bins are the more salient.
std::vector<float> compute_bin_contrast(const std::vector<int>& labels) {
  std::array<float, landmark_count> rarity{};
  std::array<int, landmark_count> cluster_sizes{};
  for (const int label : labels) ++cluster_sizes[label];
  for (int bin = 0; bin < landmark_count; ++bin)
    rarity[bin] = std::exp(-1.f * cluster_sizes[bin] / labels.size());
  std::vector<float> contrast(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) contrast[i] = rarity[labels[i]];
  return contrast;
}

// The results for one color channel at one patch size.
struct ChannelContrast {
  FeatureMatrix features;
  Plane energy, local_contrast;  // ‖Z‖² and eq. 7, on the patch grid
};

ChannelContrast analyze_channel(const Plane& plane, int n, const ContrastOptions& options,
                                int thread_count) {
  const int count = (plane.height() / n) * (plane.width() / n);
  Pca2d pca = compute_2dpca(plane, {n, n}, count, options.variance, thread_count);  // eq. 1–4
  FeatureMatrix& features = pca.features;
  Plane energy(pca.grid);
  compute_squared_norms(features, energy.data());
  // Unscaled features would saturate eq. 9. The n²/4 term stops a constant channel's noise from
  // being amplified.
  const double divisor = array_kernels().sum(energy.data(), count) / count + n * n / 4.0;
  const auto scale_row = [=](float* row, double scale) {
    array_kernels().affine(row, 0, static_cast<float>(scale), no_upper_bound, row, count);
  };
  for (int f = 0; f < features.row_count(); ++f) scale_row(features.row(f), 1 / std::sqrt(divisor));
  scale_row(energy.data(), 1 / divisor);
  Plane local = compute_grid_local_contrast(features, energy.data(), pca.grid, options.sigma);
  return {std::move(features), std::move(energy), std::move(local)};
}

// Moves the features of all `channels` into one matrix.
FeatureMatrix stack_features(std::span<ChannelContrast> channels) {
  int row_count = 0;
  for (const ChannelContrast& channel : channels) row_count += channel.features.row_count();
  FeatureMatrix stacked(row_count, channels[0].features.column_count());
  int row = 0;
  for (ChannelContrast& channel : channels) {
    const FeatureMatrix features = std::move(channel.features);
    for (int f = 0; f < features.row_count(); ++f) {
      std::copy_n(features.row(f), features.column_count(), stacked.row(row++));
    }
  }
  return stacked;
}

// Returns the score of each patch of the grid, from its three `channels`.
Plane fuse_contrasts(std::span<ChannelContrast> channels, int cluster_count, int max_cached_count,
                     int thread_count) {
  const ArrayKernels& kernels = array_kernels();
  Plane scores(channels[0].energy.size(), 0.f);
  const auto count = scores.size().pixels();
  double mean_energy = 0;
  float max_energy = 0;
  for (const auto& [features, energy, local] : channels) {
    mean_energy += kernels.sum(energy.data(), count) / count;
    max_energy = std::max(max_energy, compute_min_max(energy).max_value);
    patch_grid_kernels().accumulate_contrast(energy.data(), local.data(), scores.data(),
                                             count);  // eq. 5
  }
  // Identical patches, such as stripes with the grid's period, leave only rounding error.
  if (max_energy <= min_energy) return Plane(scores.size(), 0.f);
  const std::vector<int> labels =
      mean_energy < min_mean_energy ? std::vector<int>(count)
                                    : compute_landmark_cut(stack_features(channels), cluster_count,
                                                           max_cached_count, thread_count);
  const std::vector<float> rarity = compute_bin_contrast(labels);                 // eq. 6
  kernels.multiply(scores.data(), rarity.data(), 1 / 3.f, scores.data(), count);  // eq. 8
  patch_grid_kernels().saturate(scores.data(), scores.data(), count);             // eq. 9
  return scores;
}

// Writes one of `scale_maps` for each of the ascending `patch_sizes`. Both loops start with their
// longest tasks: 2DPCA is slowest for large patches, and Normalized Cut for many small ones.
void score_patch_sizes(const Planes& colors, std::span<const int> patch_sizes,
                       const ContrastOptions& options, int thread_count, ScaleMap* scale_maps) {
  const Size size = colors[0].size();
  const int count = static_cast<int>(patch_sizes.size());
  thread_count = choose_thread_count(cost::scalar_pass * count * size.pixels(), thread_count);
  std::vector<ChannelContrast> channels(3 * count);
  parallel_for(3 * count, thread_count, [&](int task, int) {
    const int i = count - 1 - task / 3, c = task % 3;
    channels[3 * i + c] = analyze_channel(colors[c], patch_sizes[i], options, thread_count);
  });
  const int max_cached_count = divide_up<int>(colors[0].count(), pixels_per_cached_patch);
  parallel_for(count, thread_count, [&](int i, int) {
    const int n = patch_sizes[i];
    Plane scores = fuse_contrasts(std::span(channels).subspan(3 * i, 3), options.clusters,
                                  max_cached_count, thread_count);
    scale_maps[i] = ScaleMap(std::move(scores), {size.height / n * n, size.width / n * n}, size);
  });
}

// Returns the mean score map over the patch sizes that give at least two patches, or nullopt if
// none does.
std::optional<Plane> average_over_patch_sizes(const Planes& colors, const ContrastOptions& options,
                                              int thread_count) {
  const Size size = colors[0].size();
  std::vector<int> patch_sizes;
  for (const int n : options.patch_sizes) {
    if ((size.height / n) * (size.width / n) >= 2) patch_sizes.push_back(n);
  }
  if (patch_sizes.empty()) return std::nullopt;
  std::ranges::sort(patch_sizes);
  const std::size_t group_size = size.pixels() > max_concurrent_pixels ? 1 : patch_sizes.size();
  std::vector<ScaleMap> scale_maps(patch_sizes.size());
  for (std::size_t i = 0; i < patch_sizes.size(); i += group_size) {
    score_patch_sizes(colors, {&patch_sizes[i], group_size}, options, thread_count, &scale_maps[i]);
  }
  return average_scale_maps(scale_maps, thread_count);  // eq. 10
}

}  // namespace

void validate_options(const ContrastOptions& options) {
  check_range("the number of patch_sizes", options.patch_sizes.size(), 1, max_scale_map_count);
  for (const int size : options.patch_sizes)
    check_range("one of the patch_sizes", size, 2, max_contrast_patch_size);
  check_unit_interval("variance", options.variance);
  check_range("clusters", options.clusters, 1, landmark_count);
  check_range("sigma", options.sigma, min_sigma, max_sigma);
  check_center_sigma(options.center_sigma);
  check_work_pixels(options.work_pixels);
}

Plane compute_working_map(WorkingImage image, const ContrastOptions& options, int thread_count) {
  std::optional<Plane> scores;
  if (!is_blank(image.rgb)) {
    Planes& colors = image.rgb;
    convert_to_lab(colors, thread_count);
    transform_colors(colors, compute_principal_axes(colors, thread_count).rotation, thread_count);
    scores = average_over_patch_sizes(colors, options, thread_count);
  }
  return postprocess_scores(std::move(scores), image.size(), options.center_sigma,
                            options.normalize, thread_count);
}

}  // namespace detail

void contrast(const ImageView& image, MapView out, const ContrastOptions& options) {
  detail::run_method(image, out, options);
}

Map contrast(const ImageView& image, const ContrastOptions& options) {
  return detail::allocate_and_fill_map<ContrastOptions>(contrast, image, options);
}

}  // namespace popout
