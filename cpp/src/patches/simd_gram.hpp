// Register-blocked Gram matrices, for *.simd.cpp files. Each element is a SIMD vector, so each lane
// accumulates an independent Gram matrix.
#pragma once

#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

// The largest square block of accumulators that leaves registers for the operands.
constexpr int gram_block_size = vector_registers == 32 ? 5 : 3;

POPOUT_INLINE int count_triangle_entries(int n) { return n * (n + 1) / 2; }

template <int Rows, int Columns, bool Diagonal>
POPOUT_INLINE void accumulate_gram_block(Matrix<const float> matrix, int depth, int top, int left,
                                         Vec* gram) {
  Vec sums[Rows][Columns] = {};
  const float *upper = matrix.at(left, 0), *lower = matrix.at(top, 0);
  for (int k = 0; k < depth; ++k, upper += matrix.column_step, lower += matrix.column_step) {
    Vec columns[Columns];
    POPOUT_UNROLL for (int j = 0; j < Columns; ++j) {
      columns[j] = load(upper + j * matrix.row_step);
      keep_in_register(columns[j]);
    }
    POPOUT_UNROLL for (int i = 0; i < Rows; ++i) {
      Vec row_values = Diagonal ? columns[i % Columns] : load(lower + i * matrix.row_step);
      if (!Diagonal) keep_in_register(row_values);
      POPOUT_UNROLL for (int j = 0; j < (Diagonal ? i + 1 : Columns); ++j) {
        sums[i][j] += row_values * columns[j];
      }
    }
  }
  POPOUT_UNROLL for (int i = 0; i < Rows; ++i) {
    Vec* row = gram + count_triangle_entries(top + i) + left;
    POPOUT_UNROLL for (int j = 0; j < (Diagonal ? i + 1 : Columns); ++j) row[j] += sums[i][j];
  }
}

// The `remainder` rows come first, where the triangle is narrowest, so all other blocks are full.
template <int Remainder = 4>
void accumulate_remainder_columns(Matrix<const float> matrix, int row_count, int depth,
                                  int remainder, Vec* gram) {
  if constexpr (Remainder > 0) {
    if (remainder != Remainder)
      return accumulate_remainder_columns<Remainder - 1>(matrix, row_count, depth, remainder, gram);
    accumulate_gram_block<Remainder, Remainder, true>(matrix, depth, 0, 0, gram);
    for (int top = Remainder; top < row_count; top += gram_block_size) {
      accumulate_gram_block<gram_block_size, Remainder, false>(matrix, depth, top, 0, gram);
    }
  }
}

// Adds matrix·matrixᵀ to `gram`, a lower triangle packed by rows. `matrix` is `row_count`×`depth`.
[[gnu::noinline]] void accumulate_gram(Matrix<const float> matrix, int row_count, int depth,
                                       Vec* gram) {
  // A remainder of four rows is more efficient than blocks of one and three.
  const int remainder =
      gram_block_size == 3 && row_count % 3 == 1 && row_count > 1 ? 4 : row_count % gram_block_size;
  accumulate_remainder_columns(matrix, row_count, depth, remainder, gram);
  for (int top = remainder; top < row_count; top += gram_block_size) {
    for (int left = remainder; left < top; left += gram_block_size) {
      accumulate_gram_block<gram_block_size, gram_block_size, false>(matrix, depth, top, left,
                                                                     gram);
    }
    accumulate_gram_block<gram_block_size, gram_block_size, true>(matrix, depth, top, top, gram);
  }
}

// Writes the sum of the lanes of each of `count` `vectors` to `out`. Reads up to `lanes` extra
// vectors.
inline void sum_lanes(const Vec* vectors, float* out, int count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(out + i, sum_rows(vectors + i), remaining_count);
  });
}

}  // namespace
}  // namespace popout::detail
