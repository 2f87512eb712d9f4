// Scene cut detection.
#pragma once

#include "video/padded_plane.hpp"

namespace popout::detail::video {

// Returns true if `previous` mismatches `current` in most of the textured blocks. Letterbox bars,
// uniform backgrounds and noise are not counted, so they cannot outweigh the content.
bool is_scene_cut(const PaddedRgb& current, const WarpedFrame& previous);

}  // namespace popout::detail::video
