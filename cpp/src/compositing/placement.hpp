// The position of a cut-out in its output: trimming, margins and canvases.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

// Maps `source`, a box of the input image, onto `target`, a box of an output of `output_size`.
struct Placement {
  Size output_size;
  Box source, target;
};

inline Placement make_identity_placement(Size size) {
  const Box box{0, 0, size.width, size.height};
  return {size, box, box};
}

// Distances in pixels beyond each edge of a box.
struct Padding {
  int left = 0, top = 0, right = 0, bottom = 0;
};

// Places the bounding box of the visible pixels of `layer`: scaled to fit `canvas_size`, or
// unscaled in an output just large enough. Each side gets `padding`, and `margin` as a fraction of
// the output. A side on which the image's border cuts off the subject gets neither, and stays
// against the output's edge.
Placement place_subject(const Raster<Rgba>& layer, std::optional<Size> canvas_size, double margin,
                        Padding padding);

// Returns the output, which is transparent outside placement.target.
Raster<Rgba> apply_placement(const Raster<Rgba>& layer, const Placement& placement,
                             int thread_count);

}  // namespace popout::detail
