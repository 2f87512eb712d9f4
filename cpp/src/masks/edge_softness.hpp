// Where a subject's boundary is hair or fur, judged by how gradually a model's map crosses it.
#pragma once

#include "popout/image.hpp"

namespace popout::detail {

// Returns a small map over the whole image: 0 near a sharp contour of `probabilities`, and 1 near a
// gradual one. `probabilities` is in [0, 1], with about contour_pixel_count pixels.
Map estimate_edge_softness(ConstMapView probabilities);

}  // namespace popout::detail
