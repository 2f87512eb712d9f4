// Cluster labels from a spectral embedding, by column-pivoted QR.
#pragma once

#include <vector>

#include "patches/chunked_matrix.hpp"

namespace popout::detail {

// A graph's eigenvector with a smaller eigenvalue is dominated by rounding error.
inline constexpr double min_cut_eigenvalue = 1e-4;

// Returns a label in [0, `size`) for each column of `embedding`, which has `size` orthonormal rows.
// Rotates one pivot column per cluster as close to the axes as possible, and labels each column
// with its nearest axis.
std::vector<int> discretize_embedding(ChunkedMatrix& embedding, int size, int thread_count);

}  // namespace popout::detail
