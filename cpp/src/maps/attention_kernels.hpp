// Vector kernels that separate straight edges from other rare patches.
#pragma once

#include <cstddef>

#include "image/color_kernels.hpp"

namespace popout::detail {

struct AttentionKernels {
  // cosine = Σ gx² − gy² and sine = Σ 2·gx·gy over the channels, from central differences. This
  // vector has twice the gradient's angle, so the opposite gradients on a line's two sides add up.
  void (*compute_double_angle_gradients)(ChannelPointers<const float> colors, int height, int width,
                                         float* cosine, float* sine);
  // distances = log(1 + distances) − log(0.04 + hypot(cosine, sine)) / 4
  void (*discount_edges)(float* distances, const float* cosine, const float* sine,
                         std::ptrdiff_t count);
};

POPOUT_DECLARE_KERNELS(AttentionKernels, attention_kernels)

}  // namespace popout::detail
