// The exact mean and covariance of an image's patches.
#pragma once

#include <Eigen/Core>

#include "patches/patch_image.hpp"

namespace popout::detail {

struct MeanAndCovariance {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;  // divided by the patch count; only the lower triangle is set
};

MeanAndCovariance compute_patch_statistics(const PatchImage& image, int thread_count);

}  // namespace popout::detail
