// Validation and loading of the stages' input views.
#pragma once

#include <vector>

#include "patches/feature_matrix.hpp"
#include "popout/stages.hpp"

namespace popout::detail {

// Checks the pointer, shape and strides of `matrix`, but not its values.
void check_matrix(const char* name, stages::MatrixView matrix);
// Checks the pointer, shape and values of `image`.
void check_image(stages::FloatImageView image);
// Throws unless `aggregate`, a sum over the argument `name` or over its squares, is finite. This
// validates the values of a large matrix without another pass over it.
void check_finite_aggregate(const char* name, double aggregate);

// Throws if `total_variance`, computed from the rows of `samples`, overflowed or underflowed.
void check_total_variance(const char* name, double total_variance, stages::MatrixView samples);

inline float get_element(stages::MatrixView matrix, std::ptrdiff_t row, std::ptrdiff_t column) {
  return matrix.data[row * matrix.row_stride + column * matrix.column_stride];
}

// Returns the column means of up to 256 evenly spaced rows. Subtracting them prevents cancellation
// in float sums of products.
std::vector<float> estimate_column_means(stages::MatrixView matrix);

// Writes the rows [`first`, `first + count`) of `samples`, minus `shift`, as columns of `out`.
void load_centered_columns(stages::MatrixView samples, int first, int count, const float* shift,
                           Strided<float> out);

}  // namespace popout::detail
