// The crop map, for callers that have already run the network.
#pragma once

#include "maps/network_inference.hpp"

namespace popout::detail {

// `inference` has all branches, and `subject` is a map of any size. The result has about
// default_work_pixels, is multiplied by alpha, and has a peak of 1 unless it is all zeros.
Plane compute_working_crop_map(const NetworkInference& inference, ConstMapView subject);

}  // namespace popout::detail
