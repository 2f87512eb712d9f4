// The connected components of a thresholded map, measured in the image that the map covers.
#pragma once

#include <vector>

#include "popout/regions.hpp"

namespace popout::detail {

struct SalientRegion {
  Box box;                   // in pixels of the image
  double area_fraction = 0;  // of the image
  double mass_fraction = 0;  // of the sum of the map
  Point centroid;            // weighted by value − threshold
};

// Returns the components of `map > threshold`, by decreasing mass_fraction. If `map` is smaller
// than `image_size`, the boxes are those of its bilinear upsampling.
std::vector<SalientRegion> find_salient_regions(ConstMapView map, float threshold, Size image_size);

}  // namespace popout::detail
