// Two-dimensional PCA of the non-overlapping patches of a plane (Gao et al., eq. 1–4).
#pragma once

#include <Eigen/Core>

#include "patches/feature_matrix.hpp"

namespace popout::detail {

// The features Z = Yᵀ·(A − mean A)·X of a `grid` of patches A.
struct Pca2d {
  Size grid;
  Eigen::MatrixXf x, y;
  double total_variance;   // mean ‖A − mean A‖²
  FeatureMatrix features;  // one column per patch, with its row-major Z
};

// Keeps the fraction `variance` in both projections. Only the first `patch_count` >= 1 patches of
// `plane` count; any others must be zero.
Pca2d compute_2dpca(const Plane& plane, Size patch_size, int patch_count, double variance,
                    int thread_count);

}  // namespace popout::detail
