// SIMD kernels for the leading eigenvalues of a symmetric matrix.
#pragma once

#include "runtime/array_kernels.hpp"

namespace popout::detail {

// off_diagonal[i] is the element (i − 1, i); off_diagonal[0] is 0.
template <class T>
struct Tridiagonal {
  T* diagonal;
  T* off_diagonal;
  int size;
};

inline constexpr int lanczos_scratch_row_count = 18;

// Lanczos iteration builds an orthonormal basis, one vector per step, in which a symmetric matrix A
// is tridiagonal. All rows are aligned and zero-padded to `stride`, a multiple of 16.
struct LanczosState {
  const float* upper_triangle;  // U with A = U + Uᵀ, followed by three zero rows
  float* basis;                 // one vector per row
  float* scratch;               // `lanczos_scratch_row_count` rows, initially zero
  std::ptrdiff_t stride;
  Tridiagonal<float> reduced;
};

struct LanczosKernels {
  // Computes basis vector `k`, diagonal[k] and off_diagonal[k + 1].
  void (*run_lanczos_step)(const LanczosState& state, int k);
  // Writes the `count` eigenvalues that follow the `skip_count` largest. All must be in [0, 1].
  void (*bisect_eigenvalues)(Tridiagonal<const float> matrix, int skip_count, int count,
                             float* out);
};

POPOUT_DECLARE_KERNELS(LanczosKernels, lanczos_kernels)

}  // namespace popout::detail
