// Correlation of an image with a bank of patch-sized filters.
#pragma once

#include <Eigen/Core>

#include "patches/patch_image.hpp"

namespace popout::detail {

// Returns ‖filtersᵀ·(p − mean)‖² for the patch p of each pixel. `filters` has one filter per
// column.
Plane sum_squared_responses(const PatchImage& image, const Eigen::MatrixXd& filters,
                            const Eigen::VectorXd& mean, int thread_count);

}  // namespace popout::detail
