// A SIMD kernel for the inverse Cholesky factor. With Eigen's LLT and triangular solve, which use
// only the baseline instruction set, all of `attention` is 6% slower.
#pragma once

#include "runtime/array_kernels.hpp"

namespace popout::detail {

struct CholeskyKernels {
  // Runs Gauss–Jordan elimination on the pivots `k` and `k + 1` of the symmetric `matrix`. After a
  // call for each even `k` below `size`, its lower triangle is the inverse of its Cholesky factor.
  // Returns false if `matrix` is not positive definite.
  bool (*eliminate_pair)(Strided<double> matrix, int size, int k);
};

POPOUT_DECLARE_KERNELS(CholeskyKernels, cholesky_kernels)

}  // namespace popout::detail
