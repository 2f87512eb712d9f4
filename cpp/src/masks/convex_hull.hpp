// The convex hull of a set of pixels.
#pragma once

#include <vector>

#include "image/connected_components.hpp"

namespace popout::detail {

// Returns one run for each row of the hull. `runs` must be in row-major order.
std::vector<RowRun> compute_convex_hull(const std::vector<RowRun>& runs);

}  // namespace popout::detail
