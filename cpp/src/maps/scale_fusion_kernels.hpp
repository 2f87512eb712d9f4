#pragma once

#include <cstddef>

#include "runtime/dispatch.hpp"

namespace popout::detail {

struct ScaleFusionKernels {
  // out = Σ weights[i] × rows[i]
  void (*blend_rows)(const float* const* rows, const float* weights, int term_count, float* out,
                     std::ptrdiff_t length);
};

POPOUT_DECLARE_KERNELS(ScaleFusionKernels, scale_fusion_kernels)

}  // namespace popout::detail
