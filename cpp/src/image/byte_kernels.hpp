// Vector kernels for rows of RGBA8 pixels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "popout/regions.hpp"
#include "runtime/dispatch.hpp"

namespace popout::detail {

struct ByteKernels {
  using Count = std::ptrdiff_t;
  // Converts four premultiplied float rows in [0, 1] to straight alpha. Transparent pixels become
  // black.
  void (*unpremultiply)(const float* const* rows, Rgba* out, Count count);
  // Writes `count` means of 2×2 blocks.
  void (*downsample_2x)(const Rgba* upper, const Rgba* lower, Rgba* out, Count count);
};

POPOUT_DECLARE_KERNELS(ByteKernels, byte_kernels)

}  // namespace popout::detail
