// Products of a FeatureMatrix with small Eigen matrices.
#pragma once

#include <Eigen/Core>

#include "patches/feature_matrix.hpp"

namespace popout::detail {

inline Eigen::VectorXf get_column(const FeatureMatrix& matrix, std::ptrdiff_t column) {
  Eigen::VectorXf values(matrix.row_count());
  for (int r = 0; r < matrix.row_count(); ++r) values[r] = matrix.row(r)[column];
  return values;
}

// Writes weightsᵀ·matrix to `out`, for `column_count` columns.
inline void multiply_transposed(const Eigen::MatrixXf& weights, Strided<const float> matrix,
                                int column_count, Strided<float> out) {
  array_kernels().product({weights.data(), weights.rows()}, 1, matrix, out,
                          static_cast<int>(weights.cols()), static_cast<int>(weights.rows()),
                          column_count);
}

inline FeatureMatrix multiply_transposed(const Eigen::MatrixXf& weights,
                                         const FeatureMatrix& matrix) {
  FeatureMatrix out(static_cast<int>(weights.cols()), matrix.column_count());
  multiply_transposed(weights, matrix.get_const_block(0), matrix.column_count(), out.get_block(0));
  return out;
}

}  // namespace popout::detail
