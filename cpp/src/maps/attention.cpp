// Fixation prediction: the fast model's gaze density, which responds to faces and text, combined
// with the rarity of whitened color patches, which responds to anything unusual.
#include <cmath>

#include "image/color.hpp"
#include "image/statistics.hpp"
#include "maps/attention_kernels.hpp"
#include "maps/postprocess.hpp"
#include "maps/scales.hpp"
#include "patches/mahalanobis.hpp"

namespace popout {

namespace detail {
namespace {

constexpr PatchModel patch_model{.patch_size = 5, .variance = 1, .ridge = 1e-3};

// Of log rarity, where log gaze has weight 1. Chosen on OSIE and on synthetic pop-out displays.
constexpr float rarity_weight = 0.6f;

// The logarithm of each patch's Mahalanobis distance, discounted on straight edges: such patches
// are rare, but attract few fixations.
Plane compute_patch_rarity(const Planes& colors, int thread_count) {
  Plane scores = compute_patch_distances(colors, patch_model, thread_count);
  Plane cosine(scores.size()), sine(scores.size());
  attention_kernels().compute_double_angle_gradients(
      {{colors[0].data(), colors[1].data(), colors[2].data()}}, scores.height(), scores.width(),
      cosine.data(), sine.data());
  const std::vector<float> box(patch_model.patch_size, 1.f / patch_model.patch_size);
  const Taps vertical_taps = Taps::make_convolution(scores.height(), box);
  const Taps horizontal_taps = Taps::make_convolution(scores.width(), box);
  const auto average_over_patches = [&](const Plane& plane) {
    Plane averaged(plane.size());
    filter(plane, vertical_taps, horizontal_taps, averaged, thread_count);
    return averaged;
  };
  cosine = average_over_patches(cosine);
  sine = average_over_patches(sine);
  attention_kernels().discount_edges(scores.data(), cosine.data(), sine.data(), scores.count());
  return average_over_patches(scores);
}

}  // namespace

void validate_options(const AttentionOptions& options) {
  check_range("blur", options.blur, 0, 1);
  check_center_sigma(options.center_sigma);
  check_work_pixels(options.work_pixels);
}

Plane compute_working_map(const NetworkInference& inference, WorkingImage image,
                          const AttentionOptions& options, int thread_count) {
  std::optional<Plane> scores;
  if (!is_blank(image.rgb)) {
    Planes& colors = image.rgb;
    convert_to_lab(colors, thread_count);
    transform_colors(colors,
                     compute_principal_axes(colors, thread_count).make_whitening_transform(1),
                     thread_count);
    scores = average_over_scales(
        colors, {1, 0.5, 0.25}, patch_model.patch_size, thread_count,
        [=](const Planes& scaled) { return compute_patch_rarity(scaled, thread_count); });
  }
  // The gaze density has peaks even on a uniform texture, where nothing is salient.
  if (scores && !is_flat(compute_min_max(*scores))) {
    const Plane gaze = resize(inference.logits.gaze, scores->size(), thread_count);
    array_kernels().add(gaze.data(), 1 / rarity_weight, scores->data(), gaze.count());
    scores = gaussian_blur(*scores, options.blur * std::sqrt(gaze.count()), thread_count);
    array_kernels().exponential(scores->data(), rarity_weight, scores->data(), gaze.count());
  }
  return postprocess_scores(std::move(scores), image.size(), options.center_sigma,
                            options.normalize, thread_count);
}

Plane compute_working_map(const ImageReader& reader, Size size, const AttentionOptions& options,
                          int thread_count) {
  const NetworkInference inference(reader, Branches::gaze, thread_count);
  return compute_working_map(inference, inference.make_image(size), options, thread_count);
}

}  // namespace detail

void attention(const ImageView& image, MapView out, const AttentionOptions& options) {
  detail::run_method(image, out, options);
}

Map attention(const ImageView& image, const AttentionOptions& options) {
  return detail::allocate_and_fill_map<AttentionOptions>(attention, image, options);
}

}  // namespace popout
