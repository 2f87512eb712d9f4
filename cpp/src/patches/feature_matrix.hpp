// A row-major float matrix with one row per feature and one column per sample.
#pragma once

#include <algorithm>

#include "image/plane.hpp"
#include "runtime/array_kernels.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {

class FeatureMatrix {
 public:
  FeatureMatrix() = default;
  // The values are uninitialized. Rows are zero-padded to an odd number of cache lines, which
  // avoids cache set conflicts within a column.
  FeatureMatrix(int row_count, int column_count)
      : column_count_(column_count), values_({row_count, round_up(column_count, 16) | 16}) {
    for (int r = 0; r < row_count; ++r) std::fill(row(r) + column_count, row(r + 1), 0.f);
  }
  FeatureMatrix(int row_count, int column_count, float value)
      : FeatureMatrix(row_count, column_count) {
    for (int r = 0; r < row_count; ++r) std::fill_n(row(r), column_count, value);
  }

  int row_count() const { return values_.height(); }
  int column_count() const { return column_count_; }
  float* row(int r) { return values_.row(r); }
  const float* row(int r) const { return values_.row(r); }
  Strided<float> get_block(int r, int column = 0) { return {row(r) + column, values_.width()}; }
  Strided<const float> get_const_block(int r, int column = 0) const {
    return {row(r) + column, values_.width()};
  }

 private:
  int column_count_ = 0;
  Plane values_;
};

// Writes the squared norm of each column of `matrix` to `out`.
inline void compute_squared_norms(const FeatureMatrix& matrix, float* out) {
  std::fill_n(out, matrix.column_count(), 0.f);
  for (int r = 0; r < matrix.row_count(); ++r) {
    array_kernels().add_product(matrix.row(r), matrix.row(r), 1, out, matrix.column_count());
  }
}

}  // namespace popout::detail
