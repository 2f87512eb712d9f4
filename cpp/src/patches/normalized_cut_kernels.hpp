// SIMD kernels of Normalized Cut. Each matrix has `count` columns, one per sample, and its rows are
// padded to a multiple of 16.
#pragma once

#include <cstddef>

#include "runtime/array_kernels.hpp"

namespace popout::detail {

struct NormalizedCutKernels {
  using Count = std::ptrdiff_t;
  // Converts `products` from −2·z·landmark to ‖z − landmark‖² in place, and updates
  // `min_distances`.
  void (*convert_products_to_distances)(float* products, const float* energy, float landmark_energy,
                                        float* min_distances, Count count);
  // Converts squared `distances` to exp(−scale·distance) in place, normalized so that each column
  // sums to 1.
  void (*convert_distances_to_affinities)(Strided<float> distances, int row_count,
                                          const float* min_distances, float scale, Count count);
  // Writes the lower triangle of matrix·matrixᵀ to `sums`, packed by rows. `scratch` has one vector
  // per element of `sums`, rounded up to a multiple of 16.
  void (*compute_gram)(Strided<const float> matrix, int row_count, Count count, float* sums,
                       float* scratch);
  // Writes the row index of each column's largest absolute value to `out`.
  void (*find_column_argmax)(Strided<const float> matrix, int row_count, int* out, Count count);
};

POPOUT_DECLARE_KERNELS(NormalizedCutKernels, normalized_cut_kernels)

}  // namespace popout::detail
