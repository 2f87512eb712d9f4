#include <algorithm>

#include "image/rows.hpp"
#include "patches/principal_components.hpp"
#include "runtime/checks.hpp"
#include "stages/inputs.hpp"
#include "stages/sample_covariance.hpp"

namespace popout::stages {
namespace {

using namespace detail;

Pca fit_components(const MeanAndCovariance& statistics, double variance) {
  const PrincipalComponents kept = select_components_by_variance(statistics.covariance, variance);
  const int dimension = static_cast<int>(statistics.mean.size());
  Pca pca{.mean = {statistics.mean.begin(), statistics.mean.end()},
          .variances = {kept.variances.begin(), kept.variances.end()},
          .components = Raster<double>({kept.count(), dimension})};
  for (int k = 0; k < kept.count(); ++k) {
    const auto vector = kept.vectors.col(k);
    const double sign = vector.maxCoeff() >= -vector.minCoeff() ? 1 : -1;
    Eigen::VectorXd::Map(pca.components.row(k), dimension) = sign * vector;
  }
  return pca;
}

// Writes the statistics among three `channels` of `image` to `statistics`, in the element order of
// `unfold_patches`. `channels` is ascending, and those past the image's last are skipped.
void fill_channel_statistics(FloatImageView image, std::array<int, 3> channels, int patch_size,
                             int thread_count, MeanAndCovariance& statistics) {
  const std::int64_t step = image.channel_count;
  Planes planes = make_planes(image.size);
  for_each_row(image.size, 3 * cost::heavy_pass, thread_count, [&](int y) {
    const float* row = image.data + step * image.size.width * y;
    for (int c = 0; c < 3; ++c) {
      const float* source = row + std::min(channels[c], image.channel_count - 1);
      float* target = planes[c].row(y);
      for (int x = 0; x < image.size.width; ++x) target[x] = source[x * step];
    }
  });
  const PatchImage patches(planes, patch_size, thread_count);
  const auto [mean, covariance] = compute_patch_statistics(patches, thread_count);

  std::vector<int> indices(mean.size());
  for (int i = 0; i < mean.size(); ++i) {
    indices[i] = channels[i % 3] * patch_size * patch_size + i / 3;
  }
  for (int j = 0; j < mean.size(); ++j) {
    if (indices[j] >= statistics.mean.size()) continue;
    statistics.mean[indices[j]] = mean[j] + patches.get_offset(j % 3);
    for (int i = j; i < mean.size(); ++i) {
      const auto [column, row] = std::minmax(indices[i], indices[j]);
      if (row < statistics.mean.size()) statistics.covariance(row, column) = covariance(i, j);
    }
  }
}

}  // namespace

Pca compute_pca(MatrixView samples, double variance, std::optional<int> threads) {
  check_matrix("samples", samples);
  check_range("the column count of samples", samples.column_count, 1, max_pca_dimension);
  check_unit_interval("variance", variance);
  const MeanAndCovariance statistics =
      compute_sample_statistics(samples, resolve_thread_count(threads));
  check_total_variance("samples", statistics.covariance.trace(), samples);
  return fit_components(statistics, variance);
}

Pca compute_patch_pca(FloatImageView image, int patch_size, double variance,
                      std::optional<int> threads) {
  const int thread_count = resolve_thread_count(threads);
  check_patch_size(patch_size);
  check_unit_interval("variance", variance);
  check_image(image);
  check_range("patch_size", patch_size, 1, std::min(image.size.height, image.size.width));
  const int dimension = image.channel_count * patch_size * patch_size;
  check_range("the channel count of image × patch_size²", dimension, 1, max_pca_dimension);

  MeanAndCovariance statistics{Eigen::VectorXd(dimension), Eigen::MatrixXd(dimension, dimension)};
  // The kernels take three channels. These triples cover every pair, in one call for up to three.
  for (int c = 0; c < std::max(1, image.channel_count - 2); ++c) {
    for (int d = c + 1; d < std::max(2, image.channel_count); d += 2) {
      fill_channel_statistics(image, {c, d, d + 1}, patch_size, thread_count, statistics);
    }
  }
  check_total_variance("image", statistics.covariance.trace(),
                       {image.data, static_cast<int>(image.size.pixels()), image.channel_count});
  return fit_components(statistics, variance);
}

}  // namespace popout::stages
