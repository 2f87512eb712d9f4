#include "patches/lanczos_kernels.hpp"

#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

POPOUT_INLINE Vec* as_vectors(float* row) { return reinterpret_cast<Vec*>(row); }
POPOUT_INLINE const Vec* as_vectors(const float* row) { return reinterpret_cast<const Vec*>(row); }

POPOUT_INLINE float dot(const Vec* a, const Vec* b, int count) {
  Vec even{}, odd{};
  int j = 0;
  for (; j + 1 < count; j += 2) {
    even += a[j] * b[j];
    odd += a[j + 1] * b[j + 1];
  }
  if (j < count) even += a[j] * b[j];
  return sum(even + odd);
}

constexpr int row_block_size = 4;  // rows that share each load of a vector

// out = (U + Uᵀ)·x, in one pass over `upper`.
void multiply_symmetric(Strided<const float> upper, int size, const float* x, Vec* __restrict out,
                        Vec* __restrict row_dots) {
  const int vector_count = count_vectors(size);
  for (int j = 0; j < vector_count; ++j) out[j] = Vec{};
  for (int i = 0; i < size; i += row_block_size) {
    Vec dots[row_block_size] = {};
    for (int j = i / lanes; j < vector_count; ++j) {
      Vec total = out[j];
      POPOUT_UNROLL for (int r = 0; r < row_block_size; ++r) {
        Vec entries = as_vectors(upper.data + (i + r) * upper.stride)[j];
        keep_in_register(entries);
        dots[r] += entries * as_vectors(x)[j];
        total += entries * x[i + r];
      }
      out[j] = total;
    }
    POPOUT_UNROLL for (int r = 0; r < row_block_size; ++r) row_dots[i + r] = dots[r];
  }
  for (int j = 0; j < vector_count; ++j) out[j] += sum_rows(row_dots + j * lanes);
}

// Subtracts from `out` the projections of `x` onto `Rows` unit vectors in `rows`.
template <int Rows>
POPOUT_INLINE void subtract_projections(const float* rows, Index stride, const Vec* x,
                                        Vec* __restrict out, int vector_count) {
  Vec dots[Rows] = {};
  for (int j = 0; j < vector_count; ++j) {
    POPOUT_UNROLL for (int r = 0; r < Rows; ++r) dots[r] += as_vectors(rows + r * stride)[j] * x[j];
  }
  float coefficients[Rows];
  POPOUT_UNROLL for (int r = 0; r < Rows; ++r) coefficients[r] = sum(dots[r]);
  for (int j = 0; j < vector_count; ++j) {
    Vec remainder = out[j];
    POPOUT_UNROLL for (int r = 0; r < Rows; ++r) remainder -=
        coefficients[r] * as_vectors(rows + r * stride)[j];
    out[j] = remainder;
  }
}

// Orthogonalizes `x` against the first `count` basis vectors and returns its norm, or 0 if it lies
// in their span. Gram–Schmidt is repeated until a pass removes less than half of the squared norm.
float orthogonalize(const LanczosState& state, int count, Vec* x) {
  constexpr float min_squared_norm = 1e-20f;
  const int vector_count = count_vectors(state.reduced.size);
  Vec* original = as_vectors(state.scratch);
  for (float squared_norm = dot(x, x, vector_count); squared_norm > min_squared_norm;) {
    for (int j = 0; j < vector_count; ++j) original[j] = x[j];
    int i = 0;
    for (; i + 2 * row_block_size <= count; i += 2 * row_block_size)
      subtract_projections<2 * row_block_size>(state.basis + i * state.stride, state.stride,
                                               original, x, vector_count);
    for (; i < count; ++i)
      subtract_projections<1>(state.basis + i * state.stride, state.stride, original, x,
                              vector_count);
    const float remaining_squared_norm = dot(x, x, vector_count);
    if (remaining_squared_norm > squared_norm / 2) return __builtin_sqrtf(remaining_squared_norm);
    squared_norm = remaining_squared_norm;
  }
  return 0;
}

// Fills `x` with a vector orthogonal to the first `k` basis vectors and returns its norm. Used at
// step 0 and after the Krylov subspace becomes invariant.
float make_random_direction(const LanczosState& state, int k, float* x) {
  for (std::uint32_t seed = k;;) {
    for (int i = 0; i < state.reduced.size; ++i) {
      seed = seed * 1664525 + 1013904223;  // a linear congruential generator
      x[i] = seed * 0x1p-31f - 1;
    }
    if (const float norm = orthogonalize(state, k, as_vectors(x))) return norm;
  }
}

void run_lanczos_step(const LanczosState& state, int k) {
  const int size = state.reduced.size, vector_count = count_vectors(size);
  float *const row = state.basis + k * state.stride, *const residual = state.scratch + state.stride;
  Vec *const basis_vector = as_vectors(row), *const next = as_vectors(residual);
  const float off_diagonal = state.reduced.off_diagonal[k];
  const float scale =
      1 / (off_diagonal > 0 ? off_diagonal : make_random_direction(state, k, residual));
  for (int j = 0; j < vector_count; ++j) basis_vector[j] = next[j] * scale;

  multiply_symmetric({state.upper_triangle, state.stride}, size, row, next,
                     as_vectors(state.scratch + 2 * state.stride));
  const float diagonal = state.reduced.diagonal[k] = dot(basis_vector, next, vector_count);
  const Vec* previous = as_vectors(k > 0 ? row - state.stride : row);
  for (int j = 0; j < vector_count; ++j)
    next[j] -= diagonal * basis_vector[j] + off_diagonal * previous[j];
  state.reduced.off_diagonal[k + 1] = k + 1 < size ? orthogonalize(state, k + 1, next) : 0;
}

// Sturm count: the negative pivots of T − x·I count the eigenvalues below x. A zero pivot makes the
// next one infinite, which still counts correctly. Interleaving `vector_count` vectors hides the
// latency of the division.
void bisect_eigenvalues(Tridiagonal<const float> matrix, int skip_count, int count, float* out) {
  constexpr float min_step = 4e-9f;           // below the matrix's rounding error
  constexpr float coupling_epsilon = 1e-30f;  // keeps a zero pivot from giving 0 / 0
  constexpr int vector_count = lanes == 16 ? 2 : 4;
  for (int first = 0; first < count; first += vector_count * lanes) {
    Vec x[vector_count];
    for (Vec& estimate : x) estimate = splat(0.5f);
    for (float step = 0.25f; step > min_step; step /= 2) {
      Vec pivots[vector_count];
      Ints larger_counts[vector_count];
      for (int j = 0; j < vector_count; ++j) {
        pivots[j] = splat(1);
        larger_counts[j] = Ints{} + matrix.size;
      }
      for (int i = 0; i < matrix.size; ++i) {
        const float coupling = matrix.off_diagonal[i] * matrix.off_diagonal[i] + coupling_epsilon;
        POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
          pivots[j] = (matrix.diagonal[i] - x[j]) - coupling / pivots[j];
          larger_counts[j] += pivots[j] < 0;
        }
      }
      for (int j = 0; j < vector_count; ++j) {
        x[j] += larger_counts[j] > lane_index + (skip_count + first + j * lanes) ? splat(step)
                                                                                 : splat(-step);
      }
    }
    for (int j = 0; j < vector_count && first + j * lanes < count; ++j) {
      store(out + first + j * lanes, x[j], count - first - j * lanes);
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(LanczosKernels, lanczos_kernels, .run_lanczos_step = run_lanczos_step,
                      .bisect_eigenvalues = bisect_eigenvalues);

}  // namespace popout::detail
