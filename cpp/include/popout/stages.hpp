// The stages of `density` (Sidibé and Mériaudeau) and `contrast` (Gao et al.), as functions.
//
// Values are used as they are, with no intensity normalization or color conversion. They must be
// finite, and at most `max_magnitude` in absolute value. Invalid arguments throw
// std::invalid_argument. `threads` is the maximum thread count, with nullopt for default_threads();
// it never changes a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "popout/image.hpp"

namespace popout::stages {

inline constexpr double max_magnitude = 1e15;
/// The maximum side length of a patch in `unfold_patches` and `project_2dpca`.
inline constexpr int max_patch_size = 256;
/// The maximum element count of the result of `unfold_patches`: 8 GiB.
inline constexpr std::int64_t max_unfolded_count = std::int64_t{1} << 31;
/// The maximum length of a sample in `compute_pca` and `compute_patch_pca`.
inline constexpr int max_pca_dimension = 4096;
/// The maximum sample count of an exact Normalized Cut, whose graph then takes 400 MB.
inline constexpr int max_exact_cut_count = 10'000;

/// A borrowed H×W×C image with interleaved channels and packed rows.
struct FloatImageView {
  const float* data = nullptr;
  Size size;
  int channel_count = 1;
};

/// A borrowed matrix with one sample per row. Strides are in elements, and one of them must be 1.
struct MatrixView {
  /// Packed and row-major.
  MatrixView(const float* values, int rows, int columns)
      : MatrixView(values, rows, columns, columns, 1) {}
  MatrixView(const float* values, int rows, int columns, std::ptrdiff_t row_step,
             std::ptrdiff_t column_step)
      : data(values),
        row_count(rows),
        column_count(columns),
        row_stride(row_step),
        column_stride(column_step) {}
  MatrixView(const Raster<float>& matrix)
      : MatrixView(matrix.data(), matrix.height(), matrix.width()) {}

  const float* data;
  int row_count, column_count;
  std::ptrdiff_t row_stride, column_stride;
};

/// Returns one row per patch, in row-major order, with elements ordered by channel, row and column.
/// With `pad`, `patch_size` must be odd, the border is reflected, and a patch is centered on every
/// `stride`-th pixel. Without it, patches start every `stride` pixels and lie inside `image`.
Raster<float> unfold_patches(FloatImageView image, int patch_size, int stride = 1, bool pad = true,
                             std::optional<int> threads = {});

/// The mean and the k leading principal components of d-dimensional samples.
struct Pca {
  std::vector<double> mean;       ///< d values.
  std::vector<double> variances;  ///< k values, descending; normalized by the sample count.
  Raster<double> components;      ///< k×d unit rows, each with a positive largest element.
};

/// Keeps the fewest components that explain the fraction `variance`, in (0, 1], of the total.
Pca compute_pca(MatrixView samples, double variance = 0.95, std::optional<int> threads = {});

/// Equals compute_pca(unfold_patches(image, patch_size), variance), without the patch matrix.
/// `patch_size` must be odd, and at most 25 and the height and width of `image`.
Pca compute_patch_pca(FloatImageView image, int patch_size, double variance = 0.95,
                      std::optional<int> threads = {});

/// Returns Σₖ (componentₖ·(sample − mean))² / (varianceₖ + ridge) for each sample.
std::vector<float> compute_mahalanobis(MatrixView samples, const Pca& pca, double ridge = 0,
                                       std::optional<int> threads = {});

/// Zᵢ = Yᵀ·(Aᵢ − mean A)·X for N patches Aᵢ of size h×w (Gao et al., eq. 1–4).
struct Projection2d {
  Raster<float> features;          ///< N×(q·d): each row is a row-major Zᵢ.
  Raster<float> left_projection;   ///< Y, h×q.
  Raster<float> right_projection;  ///< X, w×d.
};

/// Each row of `patches`, which must have a `column_stride` of 1, is a row-major patch of
/// `patch_size`. Both projections keep the fraction `variance`, in (0, 1], of the total.
Projection2d project_2dpca(MatrixView patches, Size patch_size, double variance = 0.9,
                           std::optional<int> threads = {});

/// Returns Σⱼ wᵢⱼ·‖featuresᵢ − featuresⱼ‖² for each row i, in O(N) memory (Gao et al., eq. 7).
/// wᵢⱼ ∝ exp(−‖positionsᵢ − positionsⱼ‖² / sigma²) sums to 1 over all j, including i.
std::vector<float> compute_local_contrast(MatrixView features, MatrixView positions, double sigma,
                                          std::optional<int> threads = {});

/// Returns a label in [0, cluster_count) for each row; `cluster_count` is in [1, 48]. The graph's
/// weights are exp(−‖featuresᵢ − featuresⱼ‖² / v), where v is the total variance. By default it is
/// approximated through 48 landmarks in O(N) time; `exact` cuts all N² edges. Both are
/// deterministic, and use fewer labels if the features have fewer distinct clusters.
std::vector<int> compute_normalized_cut(MatrixView features, int cluster_count, bool exact = false,
                                        std::optional<int> threads = {});

}  // namespace popout::stages
