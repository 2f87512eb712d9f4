// Bicubic scaling of images for display.
#pragma once

#include "image/image_reader.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

// Scales `source` to the size of `out`, with straight alpha. Equal sizes are copied exactly.
void scale_image(const ImageReader& source, RasterView<Rgba> out, int thread_count);

// Scales `image` to cover `size` at its own aspect ratio, and crops the excess on both sides.
Raster<Rgba> scale_to_cover(const ImageView& image, Size size, int thread_count);

}  // namespace popout::detail
