// The cross-correlation of an image's channels at all lags within a patch.
#pragma once

#include <Eigen/Core>

#include "patches/patch_image.hpp"

namespace popout::detail {

// With P the padded image, element (9·dx + 3·c + d, margin + dy) is the sum of P_c(y, x)·P_d(y +
// dy, x + dx), over the patches' left columns x and all y for which both pixels are in P. dx is in
// [0, margin] and dy in [−margin, margin].
Eigen::MatrixXd compute_cross_correlation(const PatchImage& image, int thread_count);

}  // namespace popout::detail
