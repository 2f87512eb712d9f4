// Vector kernels for a separable filter of interleaved bytes. With 2 or 4 `channels`, the last is
// alpha: the vertical pass multiplies the colors by it, and the horizontal pass divides them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/resample_kernels.hpp"

namespace popout::detail {

struct ByteResampleKernels {
  // out = Σ weights[r] × row r, for `length` samples. `out` is written up to a whole vector.
  void (*filter_vertical)(Strided<const std::uint8_t> rows, const float* weights, int count,
                          int channels, float* out, std::ptrdiff_t length);
  // `columns` has one vector per input sample, with a row in each lane. `out` gets one vector per
  // 4 output bytes, for `count` pixels rounded up to a multiple of 4.
  void (*filter_horizontal)(const float* columns, const Tap* taps, int count, const float* weights,
                            int channels, float* out);
};

POPOUT_DECLARE_KERNELS(ByteResampleKernels, byte_resample_kernels)

}  // namespace popout::detail
