// Normalized Cut (Shi and Malik) of the full graph.
#pragma once

#include <vector>

#include "patches/feature_matrix.hpp"

namespace popout::detail {

// Returns a label in [0, `cluster_count`) for each of the N columns Z of `features`, which are
// centered and not all zero. The weights are exp(−‖Z_i − Z_j‖² / mean ‖Z‖²). Needs 4·N² bytes.
std::vector<int> compute_exact_cut(const FeatureMatrix& features, int cluster_count,
                                   int thread_count);

}  // namespace popout::detail
