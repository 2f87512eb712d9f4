// Register-blocked matrix products for *.simd.cpp files. Entries of `b` and `out` are vectors.
#pragma once

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

#if POPOUT_LANES == 16 || defined(__aarch64__)
constexpr int vector_registers = 32;
#else
constexpr int vector_registers = 16;
#endif

POPOUT_INLINE int count_vectors(int count) { return (count + lanes - 1) / lanes; }

// Prevents the compiler from reloading `v` at each use.
template <class Vector>
POPOUT_INLINE void keep_in_register([[maybe_unused]] Vector& v) {
#ifdef __x86_64__
  asm("" : "+v"(v));
#endif
}

// Entry (row, column) starts at data[row × row_step + column × column_step].
template <class T>
struct Matrix {
  T* data;
  Index row_step, column_step;

  T* at(Index row, Index column) const { return data + row * row_step + column * column_step; }
  Matrix from(Index row, Index column) const { return {at(row, column), row_step, column_step}; }
};

template <int Rows, int Columns>
POPOUT_INLINE void product_block(Matrix<const float> a, Matrix<const float> b, Matrix<float> out,
                                 int depth, Index last_lanes) {
  Vec sums[Rows][Columns] = {};
  for (int k = 0; k < depth; ++k) {
    Vec row[Columns];
    POPOUT_UNROLL for (int j = 0; j < Columns; ++j) row[j] = load_padded(b.at(k, j));
    POPOUT_UNROLL for (int i = 0; i < Rows; ++i) {
      POPOUT_UNROLL for (int j = 0; j < Columns; ++j) sums[i][j] += *a.at(i, k) * row[j];
    }
  }
  POPOUT_UNROLL for (int i = 0; i < Rows; ++i) {
    POPOUT_UNROLL for (int j = 0; j < Columns; ++j) {
      store(out.at(i, j), sums[i][j], j + 1 < Columns ? lanes : last_lanes);
    }
  }
}

template <int Columns>
void product_columns(Matrix<const float> a, Matrix<const float> b, Matrix<float> out, int rows,
                     int depth, Index last_lanes) {
  int i = 0;
  for (; i + 4 <= rows; i += 4) {
    product_block<4, Columns>(a.from(i, 0), b, out.from(i, 0), depth, last_lanes);
  }
  a = a.from(i, 0);
  out = out.from(i, 0);
  if (rows - i == 3) product_block<3, Columns>(a, b, out, depth, last_lanes);
  if (rows - i == 2) product_block<2, Columns>(a, b, out, depth, last_lanes);
  if (rows - i == 1) product_block<1, Columns>(a, b, out, depth, last_lanes);
}

// out = a · b, where `a` contains scalars. Only `last_lanes` lanes of the last column are written.
inline void vector_product(Matrix<const float> a, Matrix<const float> b, Matrix<float> out,
                           int rows, int depth, Index columns, Index last_lanes = lanes) {
  Index j = 0;
  for (; j + 3 < columns; j += 3)
    product_columns<3>(a, b.from(0, j), out.from(0, j), rows, depth, lanes);
  b = b.from(0, j);
  out = out.from(0, j);
  if (columns - j == 3) product_columns<3>(a, b, out, rows, depth, last_lanes);
  if (columns - j == 2) product_columns<2>(a, b, out, rows, depth, last_lanes);
  if (columns - j == 1) product_columns<1>(a, b, out, rows, depth, last_lanes);
}

}  // namespace
}  // namespace popout::detail
