// Detects letterbox bars and uniform frames, which would waste much of a network's input.
#pragma once

#include "image/plane.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

// Returns the box of `rgb` inside any bars or frame, or all of `rgb` if it has none. `rgb` is a
// resized copy, of any aspect ratio, of an image of `image_size`.
Box find_content_box(const Planes& rgb, Size image_size);

}  // namespace popout::detail
