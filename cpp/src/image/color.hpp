// Color space conversion and PCA of colors.
#pragma once

#include <array>

#include "image/color_kernels.hpp"
#include "image/plane.hpp"

namespace popout::detail {

// Converts sRGB in [0, 1] to CIE L*a*b* (D65, L in [0, 100]) in place.
void convert_to_lab(Planes& colors, int thread_count = 1);

// An image's mean color and the eigenvectors of its color covariance, by decreasing variance.
struct ColorAxes {
  ColorTransform rotation;  // each row is an axis, whose largest entry is positive
  std::array<double, 3> variances;

  // Returns `rotation` with each axis divided by sqrt(variance + epsilon).
  ColorTransform make_whitening_transform(double epsilon) const;
};

ColorAxes compute_principal_axes(const Planes& colors, int thread_count = 1);

void transform_colors(Planes& colors, const ColorTransform& transform, int thread_count = 1);

}  // namespace popout::detail
