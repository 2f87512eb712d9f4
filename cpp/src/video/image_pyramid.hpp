// The image pyramid on which optical flow is estimated.
#pragma once

#include <cstdint>
#include <vector>

#include "video/padded_plane.hpp"

namespace popout::detail::video {

// Small enough for an exhaustive search over translations.
inline constexpr std::int64_t max_coarsest_pixel_count = 400;

// Level 0 has at most about default_work_pixels. Each further level halves both dimensions, and
// the last has at most max_coarsest_pixel_count.
using ImagePyramid = std::vector<PaddedRgb>;

// A blank image gives an empty pyramid.
ImagePyramid build_pyramid(const Planes& rgb);

}  // namespace popout::detail::video
