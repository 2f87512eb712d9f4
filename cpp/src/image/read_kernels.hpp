// Vector kernels that read the caller's pixels, of any element type and alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "popout/image.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/min_max.hpp"

namespace popout::detail {

// `count` elements that are `stride` bytes apart.
struct ElementRun {
  const unsigned char* first;
  std::ptrdiff_t stride;
  std::ptrdiff_t count;
  Element element;
};

// `count` rows shaped like `first`, `stride` bytes apart, with one weight each.
struct WeightedRows {
  ElementRun first;
  std::ptrdiff_t stride;
  const float* weights;
  int count;
};

// Normalization maps v to clamp((v − black) / (white − black), 0, 1), and infinity to NaN.
struct IntensityRange {
  // Unlike white − black, this cannot overflow.
  double half_range() const { return white / 2 - black / 2; }
  bool operator==(IntensityRange other) const {
    return black == other.black && white == other.white;
  }

  double black = 0, white = 255;
};

struct ReadKernels {
  using Count = std::ptrdiff_t;
  // If `run` contains NaN or infinity, one of the bounds is not finite.
  MinMax<double> (*min_max)(ElementRun run);
  // Reads the elements at the byte `offsets` from `first`.
  void (*gather)(const unsigned char* first, Element element, const Count* offsets, Count count,
                 double* out);
  void (*normalize)(ElementRun run, IntensityRange range, float* out);
  // Writes the weighted sum of the normalized rows, whose elements must be contiguous.
  void (*sum_normalized_rows)(WeightedRows rows, IntensityRange range, float* out);
  // The same for RGBA or BGRA elements, with the colors premultiplied.
  void (*sum_premultiplied_rows)(WeightedRows rows, IntensityRange color, IntensityRange alpha,
                                 float* out);
  // out[i] = in[i × step]. It reads up to 4 floats past the last one.
  void (*deinterleave)(const float* in, Count step, float* out, Count count);
  // Writes opaque RGBA. Channel c of pixel i is byte offsets[c] + i × step of `bytes`.
  void (*convert_to_rgba)(ElementRun bytes, Count step, const Count* offsets, std::uint8_t* out,
                          Count count);
  // Zeroes the values whose alpha is 0.
  void (*zero_transparent)(const float* alpha, float* values, Count count);
  // Quantizes 3 or 4 rows of values in [0, 1] to interleaved bytes.
  void (*pack_bytes)(const float* const* rows, int channel_count, std::uint8_t* out, Count count);
};

POPOUT_DECLARE_KERNELS(ReadKernels, read_kernels)

}  // namespace popout::detail
