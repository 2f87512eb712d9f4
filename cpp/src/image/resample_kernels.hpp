// Vector kernels for the two passes of a separable filter.
#pragma once

#include <cstddef>

#include "runtime/array_kernels.hpp"

namespace popout::detail {

// One output of a filter: `count` inputs starting at `first`, and the offset of their weights.
struct Tap {
  int first, count;
  std::ptrdiff_t weights;
};

// `lanes` rows in column-major order. Input t of a tap is column origin + (tap.first + t) × step.
struct TransposedBand {
  const float* columns;
  std::ptrdiff_t origin, step;
};

struct ResampleKernels {
  // out = min(Σ weights[r] × row r, max_value)
  void (*filter_vertical)(Strided<const float> rows, const float* weights, int count,
                          float max_value, float* out, std::ptrdiff_t length);
  // Writes one column of `out` per tap. `rows` must not exceed `lanes`.
  void (*filter_horizontal)(TransposedBand band, const Tap* taps, int count, const float* weights,
                            float max_value, Strided<float> out, int rows);
};

POPOUT_DECLARE_KERNELS(ResampleKernels, resample_kernels)

}  // namespace popout::detail
