// Resampling of images and labels by a factor of two. Halving rounds an odd length up.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

// Returns the alpha-weighted means of 2×2 blocks.
Raster<Rgba> downsample_2x(const Raster<Rgba>& image, bool has_transparency, int thread_count);

}  // namespace popout::detail
