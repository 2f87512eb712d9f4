// Lanczos resampling of 8-bit images, for thumbnails.
#pragma once

#include <cstdint>

#include "image/taps.hpp"
#include "popout/image.hpp"

namespace popout::detail {

// A range of an axis in pixel edge coordinates, which may be fractional.
struct Interval {
  double begin, end;
};

// Resamples `interval` of `input_length` samples to `output_length`. `kernel` is 0 beyond `radius`,
// and is widened when downsampling. Weights are truncated at the edges, and normalized.
Taps make_interpolation_taps(int input_length, Interval interval, int output_length, double radius,
                             double (*kernel)(double distance));

// Resizes the area `rows` × `columns` of `image` to `size` with the Lanczos-3 kernel. `image` must
// be uint8 with packed pixels, and `out` gets packed rows in its layout. Alpha is premultiplied
// during filtering.
void resize_lanczos(const ImageView& image, Interval rows, Interval columns, Size size,
                    std::uint8_t* out, int thread_count);

}  // namespace popout::detail
