// The global translation and exposure change between two frames, which initialize the flow.
#pragma once

#include "video/image_pyramid.hpp"

namespace popout::detail::video {

struct GlobalAlignment {
  int dy = 0, dx = 0;          // backward flow, in pixels of the coarsest pyramid level
  float gain = 1, offset = 0;  // maps the previous frame's exposure to the current frame's
};

// Searches translations of up to a third of each dimension, with and without an exposure change
// (a flash or a fade). Both pyramids must have the same size.
GlobalAlignment estimate_global_alignment(const ImagePyramid& current,
                                          const ImagePyramid& previous);

// Returns min(rgb × alignment.gain + alignment.offset, 1).
PaddedRgb apply_exposure(const PaddedRgb& rgb, const GlobalAlignment& alignment);

}  // namespace popout::detail::video
