// Conversion of images to interleaved 8-bit pixels.
#pragma once

#include <cstdint>

#include "image/image_reader.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

// Writes packed rows of RGB (`channel_count` 3) or RGBA (4) to `out`.
void read_bytes(const ImageReader& reader, int channel_count, std::uint8_t* out, int thread_count);
Raster<Rgba> read_rgba(const ImageReader& reader, int thread_count);

}  // namespace popout::detail
