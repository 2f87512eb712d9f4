// SIMD kernels over the lower triangle of the patches' column-major sums of products.
#pragma once

#include "runtime/dispatch.hpp"

namespace popout::detail {

// The pixels that enter and leave the windows of the left and right strips when these shift down by
// one row. Each array has `margin` rows of 3·`margin` values.
struct StripEnds {
  const double *right_added, *right_removed, *left_added, *left_removed;
};

struct PatchCovarianceKernels {
  // Derives the remaining `sums` from those of the patch's left column. Element (lag·3·margin + b,
  // a) of `increments` is what a shift to the right adds to the sum that pairs element a of patch
  // row 0 with element b of patch row `lag`. Overwrites `increments`.
  void (*slide_right)(double* sums, int patch_size, double* increments, StripEnds ends);
  // sums = sums·scale − mean·meanᵀ
  void (*subtract_mean_product)(double* sums, int size, double scale, const double* mean);
};

POPOUT_DECLARE_KERNELS(PatchCovarianceKernels, patch_covariance_kernels)

}  // namespace popout::detail
