// Vector kernels for three color planes.
#pragma once

#include <cstddef>

#include "runtime/array_kernels.hpp"

namespace popout::detail {

template <class T>
struct ChannelPointers {
  T* channel[3];
};

// The sums of d and d·dᵀ over pixels, where d = color − origin.
struct ColorSums {
  double first[3];
  double second[3][3];
};

// out = matrix · (in − origin)
struct ColorTransform {
  float matrix[3][3];
  float origin[3];
};

struct ColorKernels {
  using Count = std::ptrdiff_t;
  // Converts sRGB in [0, 1] in place.
  void (*convert_to_lab)(ChannelPointers<float> colors, Count count);
  ColorSums (*sum_moments)(ChannelPointers<const float> colors, const float* origin, Count count);
  void (*transform)(ChannelPointers<float> colors, const ColorTransform& transform, Count count);
  // Σ alpha / (0.01 + mean squared difference between the unpremultiplied color and `gray`).
  double (*sum_gray_similarity)(ChannelPointers<const float> premultiplied, const float* alpha,
                                float gray, Count count);
  // Returns the minimum of max(a, b) and the maximum of min(a, b), for values in [0, 1].
  MinMax<float> (*pairwise_min_max)(Strided<const float> a, Strided<const float> b, int rows,
                                    Count columns);
};

POPOUT_DECLARE_KERNELS(ColorKernels, color_kernels)

}  // namespace popout::detail
