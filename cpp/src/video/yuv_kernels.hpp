// Conversion of rows between 8-bit YUV 4:2:0 and packed RGB. FFmpeg's exactly rounded conversions
// take several times as long. Chroma samples are co-sited with the even columns, and lie between
// two rows, as in H.264.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace popout::detail {

// Output channel i is rows[i] · (first, second, third, 1).
struct ColorTransform {
  float rows[3][4];
};

// Two rows of one plane.
template <class Byte>
struct RowPair {
  Byte *first, *second;
};

// `width` is the luma width, and must be even. `scratch` has room for 2 × `width` + 2 floats.
struct YuvKernels {
  // Interpolates chroma bilinearly. The `first` rows of `u` and `v` are the nearer ones.
  void (*convert_row_to_rgb)(const std::uint8_t* luma, RowPair<const std::uint8_t> u,
                             RowPair<const std::uint8_t> v, ColorTransform transform,
                             float* scratch, std::uint8_t* rgb, std::ptrdiff_t width);
  void (*convert_rows_to_yuv)(RowPair<const std::uint8_t> rgb, ColorTransform transform,
                              float* scratch, RowPair<std::uint8_t> luma, std::uint8_t* u,
                              std::uint8_t* v, std::ptrdiff_t width);
};

POPOUT_DECLARE_KERNELS(YuvKernels, yuv_kernels)

}  // namespace popout::detail
