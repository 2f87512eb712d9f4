// One-pixel borders, which let a loop read the eight neighbors of any pixel.
#pragma once

#include "image/plane.hpp"

namespace popout::detail {

// Replicates the edges of `interior` into the pixels around it, which must be allocated.
void fill_border(MapView interior);

// Returns a copy of size (height + 2) × (width + 2) with replicated edges.
Plane pad_edges(const Plane& plane);
Planes pad_edges(const Planes& planes);

}  // namespace popout::detail
