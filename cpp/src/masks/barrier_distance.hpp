// The minimum barrier distance (Strand, Ciesielski, Malmberg and Saha, 2013): the smallest color
// range along any path to a pixel. Unlike a sum of steps, it is insensitive to noise and to blurred
// edges.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

inline constexpr int unreachable_distance = 255;

// Returns each pixel's distance from the nonzero pixels of `seeds`, in 8-bit levels of the channel
// with the widest range. Paths cross only visible pixels; pixels with no path get
// `unreachable_distance`.
Raster<std::uint8_t> compute_barrier_distances(const Raster<Rgba>& image, const Mask& seeds);

}  // namespace popout::detail
