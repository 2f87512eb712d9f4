#include "stages/inputs.hpp"

#include <cmath>

#include "runtime/checks.hpp"
#include "stages/sample_kernels.hpp"

namespace popout::detail {
namespace {

[[noreturn]] void throw_not_finite(const char* name) {
  throw_invalid_argument(name, " must be finite, and at most ", stages::max_magnitude,
                         " in absolute value");
}

}  // namespace

void check_matrix(const char* name, stages::MatrixView matrix) {
  if (matrix.row_count < 1 || matrix.row_count > max_pixels || matrix.column_count < 1 ||
      matrix.column_count > max_pixels) {
    throw_invalid_argument(name, " must have from 1 to ", max_pixels, " rows and columns, got ",
                           matrix.row_count, "×", matrix.column_count);
  }
  if (!matrix.data) throw_invalid_argument(name, ".data must not be null");
  if (matrix.row_stride != 1 && matrix.column_stride != 1) {
    throw_invalid_argument(name, " must have a row_stride or column_stride of 1, got ",
                           matrix.row_stride, " and ", matrix.column_stride);
  }
}

void check_image(stages::FloatImageView image) {
  check_size("image", image.size.height, image.size.width);
  check_range("the channel count of image", image.channel_count, 1, stages::max_pca_dimension);
  if (!image.data) throw_invalid_argument("image.data must not be null");
  const std::int64_t count = image.size.pixels() * image.channel_count;
  // The sum detects NaN, which the minimum and maximum skip.
  check_finite_aggregate("image", array_kernels().sum(image.data, count));
  if (array_kernels().min_max(image.data, count).magnitude() > stages::max_magnitude) {
    throw_not_finite("image");
  }
}

void check_finite_aggregate(const char* name, double aggregate) {
  if (!std::isfinite(aggregate)) throw_not_finite(name);
}

void check_total_variance(const char* name, double total_variance, stages::MatrixView samples) {
  check_finite_aggregate(name, total_variance);
  constexpr double min_deviation = 1 / stages::max_magnitude;
  if (total_variance >= min_deviation * min_deviation) return;
  for (int r = 1; r < samples.row_count; ++r) {
    for (int c = 0; c < samples.column_count; ++c) {
      if (get_element(samples, r, c) == get_element(samples, 0, c)) continue;
      throw_invalid_argument(name, " must be constant or have a standard deviation of at least ",
                             min_deviation, ": multiply it by a constant");
    }
  }
}

std::vector<float> estimate_column_means(stages::MatrixView matrix) {
  const int count = std::min(matrix.row_count, 256);
  std::vector<double> sums(matrix.column_count);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t row = i * matrix.row_count / count;
    for (int c = 0; c < matrix.column_count; ++c) sums[c] += get_element(matrix, row, c);
  }
  for (double& sum : sums) sum /= count;
  return {sums.begin(), sums.end()};
}

void load_centered_columns(stages::MatrixView samples, int first, int count, const float* shift,
                           Strided<float> out) {
  const float* start = samples.data + first * samples.row_stride;
  if (samples.column_stride == 1) {
    return sample_kernels().transpose_centered({start, samples.row_stride}, count,
                                               samples.column_count, shift, out);
  }
  sample_kernels().center_rows({start, samples.column_stride}, samples.column_count, count, shift,
                               out);
}

}  // namespace popout::detail
