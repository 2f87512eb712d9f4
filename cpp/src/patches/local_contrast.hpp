// Local contrast on a regular grid of patches (Gao et al., eq. 7).
#pragma once

#include "patches/feature_matrix.hpp"

namespace popout::detail {

// Returns Σ_j w_ij·‖Z_i − Z_j‖² over all patches j of `grid`, where w_ij ∝ exp(−distance² /
// `sigma`²) sums to 1 over j, and distances are in patches. Z_i is a column of `features`, and
// `energy[i]` is ‖Z_i‖². Rounding can make a result slightly negative.
Plane compute_grid_local_contrast(const FeatureMatrix& features, const float* energy, Size grid,
                                  double sigma);

}  // namespace popout::detail
