// Scores of a sliding crop window, for reframing video.
#pragma once

#include <vector>

#include "popout/image.hpp"

namespace popout::detail {

// Returns the score of a window whose width is `length`, in [0, 1], of the width of `crop_map`, at
// `position_count` evenly spaced offsets from the left edge to the right. A score is approximately
// the fraction of `crop_map` that is inside the window.
std::vector<double> score_windows(ConstMapView crop_map, double length, int position_count);

}  // namespace popout::detail
