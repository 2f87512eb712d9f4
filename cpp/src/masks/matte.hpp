// Alpha matting: from a binary mask to a soft edge.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

// Multiplies the alpha of `image` by the foreground's fraction of each pixel, or with `invert` by
// the background's. Pixels that mix the two get the color of the part that is kept. All other
// colors, including those of pixels that become transparent, are unchanged.
// `softness`, of any size and in [0, 1], widens the band of such pixels. It may be empty.
void apply_matte(const Mask& mask, const Map& softness, bool invert, Raster<Rgba>& image,
                 int thread_count);

// Makes the pixels of `box` transparent, and keeps their colors.
void clear_alpha(Raster<Rgba>& image, Box box);

}  // namespace popout::detail
