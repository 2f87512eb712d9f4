// SIMD kernels over all pairs of samples. Distances are sums of squared differences, which unlike
// ‖a‖² − 2·a·b + ‖b‖² have no cancellation error.
#pragma once

#include "runtime/array_kernels.hpp"

namespace popout::detail {

// Each call pairs this many consecutive samples, from a multiple of it, with the others.
inline constexpr int pairwise_block_height = 4;
// Every array with one element per sample must be padded to a multiple of this, with finite values.
inline constexpr int pairwise_alignment = 32;

// A matrix with `dimension` rows and one column per sample.
struct SampleColumns {
  Strided<const float> values;
  int dimension;
};

struct PairwiseKernels {
  // For each pair i < j < `end` with i in the block at `first`, and w = exp(−scale·‖Δposition‖²):
  // adds w to `weight_sums` and w·‖Δfeature‖² to `contrast_sums`, at both i and j.
  void (*accumulate_local_contrast)(SampleColumns features, SampleColumns positions, float scale,
                                    int first, int end, float* weight_sums, float* contrast_sums);
  // Writes exp(−scale·‖Δfeature‖²) between the block at `first` and all `count` samples to `rows`.
  void (*compute_affinities)(SampleColumns features, float scale, int first, int count,
                             Strided<float> rows);
};

POPOUT_DECLARE_KERNELS(PairwiseKernels, pairwise_kernels)

// Weights below exp(this) are 0, since their products could be slow subnormals.
inline constexpr float min_weight_exponent = -60;

}  // namespace popout::detail
