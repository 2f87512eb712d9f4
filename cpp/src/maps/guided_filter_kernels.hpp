// The guided filter's vector kernels. They may read one vector past the end of each input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/color_kernels.hpp"
#include "runtime/array_kernels.hpp"

namespace popout::detail {

// A row of models is four rows of coefficients: the gains of red, green and blue, and the offset.
struct GuidedFilterKernels {
  using Count = std::ptrdiff_t;
  // Ridge regression of `logits` on `rgb` in each 3×3 window. The inputs are padded by one pixel.
  void (*fit_models)(ChannelPointers<const float> rgb, const float* logits, int height, Count width,
                     float* coefficients);
  // Interpolates two rows of models horizontally: output i mixes input indices[i] with the next
  // one, which gets weights[i]. `output` receives `upper`, then `lower` − `upper`, in whole
  // vectors.
  void (*upsample_models)(Strided<const float> upper, const float* lower,
                          const std::int32_t* indices, const float* weights, Count count,
                          Strided<float> output);
  // Evaluates the output of upsample_models on `colors`, which has the same stride, with
  // `lower_weight` for the lower row. Then it applies compute_probability.
  void (*evaluate_models)(Strided<const float> models, float lower_weight, const float* colors,
                          float scale, float* output, Count count);
  // Approximates a sigmoid, but is exactly 0 or 1 where |logit × scale| ≥ 1.
  void (*compute_probability)(const float* logits, float scale, float* output, Count count);
};

POPOUT_DECLARE_KERNELS(GuidedFilterKernels, guided_filter_kernels)

}  // namespace popout::detail
