// Normalized Cut (Shi and Malik) in linear time, without random numbers.
#pragma once

#include <vector>

#include "patches/feature_matrix.hpp"

namespace popout::detail {

inline constexpr int landmark_count = 48;

// Returns a label in [0, `cluster_count`) for each column of `features`, which are centered and not
// all zero. The graph connects samples through landmarks, so the eigenproblem has size
// `landmark_count`. Caches up to 400 bytes per sample for `max_cached_count` samples, and
// recomputes the rest.
std::vector<int> compute_landmark_cut(const FeatureMatrix& features, int cluster_count,
                                      int max_cached_count, int thread_count);

}  // namespace popout::detail
