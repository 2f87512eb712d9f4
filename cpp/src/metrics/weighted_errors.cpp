#include "metrics/weighted_errors.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/distance_transform.hpp"
#include "image/gaussian.hpp"
#include "runtime/array_kernels.hpp"

namespace popout::detail {
namespace {

// The paper's constants, in pixels: the Gaussian that models the dependency between false
// negatives, and the distance from the foreground at which a false positive's weight is 1.5,
// between 1 and 2.
constexpr int blur_radius = 3;
constexpr double blur_sigma = 5;
constexpr float half_decay_distance = 5;

// Also fills `nearest_errors` with the error at each pixel's nearest foreground pixel.
double sum_false_positives(const MaskMetricInputs& inputs, const float* values,
                           Map& nearest_errors) {
  const ArrayKernels& kernels = array_kernels();
  const int width = nearest_errors.width();
  DistanceTransform transform(inputs.foreground);
  std::vector<int> columns(width);
  std::vector<float> errors(width), distances(width);
  double total = 0;
  for (int y = 0; y < nearest_errors.height(); ++y) {
    transform.find_nearest_columns(y, columns.data());
    const int* rows = transform.get_nearest_rows(y);
    const std::uint8_t* saliency_row = inputs.saliency.row(y);
    const std::uint8_t* ignore_row = inputs.ignore_mask.data ? inputs.ignore_mask.row(y) : nullptr;
    float* error_row = nearest_errors.row(y);
    for (int x = 0; x < width; ++x) {
      const int column = columns[x], row = rows[column];
      const auto dx = static_cast<float>(column - x), dy = static_cast<float>(row - y);
      error_row[x] = 1 - values[inputs.saliency.row(row)[column]];
      distances[x] = dx * dx + dy * dy;
      errors[x] = distances[x] == 0 || (ignore_row && ignore_row[x]) ? 0 : values[saliency_row[x]];
    }
    for (float& distance : distances) distance = std::sqrt(distance);
    // The weight of an error is 2 − 0.5^(distance / half_decay_distance).
    float* const decays = distances.data();
    kernels.exponential(decays, std::log(0.5f) / half_decay_distance, decays, width);
    kernels.multiply(decays, errors.data(), 1, decays, width);
    total += 2 * kernels.sum(errors.data(), width) - kernels.sum(decays, width);
  }
  return total;
}

// Each foreground error is capped by the blur of `nearest_errors`, which is zero-padded.
double sum_false_negatives(BytesView foreground, const Map& nearest_errors) {
  const ArrayKernels& kernels = array_kernels();
  const auto weights = make_gaussian_kernel(blur_radius, blur_sigma);
  const int width = nearest_errors.width();
  std::vector<float> padded(width + 2 * blur_radius), blurred(width);
  double total = 0;
  for (int y = 0; y < nearest_errors.height(); ++y) {
    const std::uint8_t* foreground_row = foreground.row(y);
    std::fill(padded.begin(), padded.end(), 0.f);
    std::fill(blurred.begin(), blurred.end(), 0.f);
    for (int tap = 0; tap <= 2 * blur_radius; ++tap) {
      const int row = y + tap - blur_radius;
      if (row < 0 || row >= nearest_errors.height()) continue;
      kernels.add(nearest_errors.row(row), weights[tap], padded.data() + blur_radius, width);
    }
    for (int tap = 0; tap <= 2 * blur_radius; ++tap) {
      kernels.add(padded.data() + tap, weights[tap], blurred.data(), width);
    }
    const float* error_row = nearest_errors.row(y);
    for (int x = 0; x < width; ++x)
      blurred[x] = std::min(blurred[x], error_row[x]) * (foreground_row[x] != 0);
    total += kernels.sum(blurred.data(), width);
  }
  return total;
}

}  // namespace

WeightedErrors compute_weighted_errors(const MaskMetricInputs& inputs, const float* values) {
  Map nearest_errors(inputs.foreground.size);
  WeightedErrors errors;
  errors.false_positives = sum_false_positives(inputs, values, nearest_errors);
  errors.false_negatives = sum_false_negatives(inputs.foreground, nearest_errors);
  return errors;
}

}  // namespace popout::detail
