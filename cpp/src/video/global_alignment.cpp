#include "video/global_alignment.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace popout::detail::video {
namespace {

// Keeps the noise of a uniform image from determining the gain.
constexpr double variance_epsilon = 1e-5;
// A translation must have a lower error than the identity by half an 8-bit level, and by 10%.
constexpr float shift_penalty = 0.002f, shift_cost_factor = 1.1f;
// Flashes and fades change the contrast by up to this factor between consecutive frames.
constexpr double max_gain = 4;
// The largest translation is each dimension divided by this.
constexpr int max_shift_divisor = 3;
// Brightness also depends on the visible content, so an exposure change is accepted only if it
// reduces the cost to this fraction.
constexpr float exposure_cost_ratio = 0.8f;

struct IntensityStatistics {
  double mean, standard_deviation;
};

IntensityStatistics compute_intensity_statistics(const PaddedRgb& rgb) {
  const auto [height, width] = rgb[0].size();
  double sum = 0, square_sum = 0;
  for (const PaddedPlane& plane : rgb) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double value = plane.row(y)[x];
        sum += value;
        square_sum += value * value;
      }
    }
  }
  const double mean = sum / (3 * height * width);
  return {mean, std::sqrt(square_sum / (3 * height * width) - mean * mean + variance_epsilon)};
}

// The mean absolute color difference over the overlap, with `previous` read at (y + dy, x + dx).
float compute_shift_error(const PaddedRgb& current, const PaddedRgb& previous, int dy, int dx) {
  const auto [height, width] = current[0].size();
  const int row_count = height - std::abs(dy), column_count = width - std::abs(dx);
  const int top = std::max(0, -dy), left = std::max(0, -dx);
  // Per-column sums let the compiler vectorize the inner loop.
  std::array<float, max_coarsest_pixel_count> sums;
  std::fill_n(sums.begin(), column_count, 0.f);
  for (int c = 0; c < 3; ++c) {
    for (int y = top; y < top + row_count; ++y) {
      const float *a = current[c].row(y) + left, *b = previous[c].row(y + dy) + left + dx;
      for (int x = 0; x < column_count; ++x) sums[x] += std::abs(a[x] - b[x]);
    }
  }
  return static_cast<float>(array_kernels().sum(sums.data(), column_count) /
                            (3 * row_count * column_count));
}

// Stores the best translation in `alignment`, and returns its cost.
float search_translation(const PaddedRgb& current, const PaddedRgb& previous,
                         GlobalAlignment& alignment) {
  const auto [height, width] = current[0].size();
  const int max_dy = height / max_shift_divisor, max_dx = width / max_shift_divisor;
  float min_cost = compute_shift_error(current, previous, 0, 0);
  for (int dy = -max_dy; dy <= max_dy; ++dy) {
    for (int dx = -max_dx; dx <= max_dx; ++dx) {
      // A large translation leaves a small overlap, which can match by chance.
      const float distance = std::abs(1.f * dy / height) + std::abs(1.f * dx / width);
      const float cost = (compute_shift_error(current, previous, dy, dx) + shift_penalty) *
                         (shift_cost_factor + distance);
      if (cost >= min_cost) continue;
      min_cost = cost;
      alignment.dy = dy;
      alignment.dx = dx;
    }
  }
  return min_cost;
}

}  // namespace

GlobalAlignment estimate_global_alignment(const ImagePyramid& current,
                                          const ImagePyramid& previous) {
  GlobalAlignment shift_only, with_exposure;
  const float shift_only_cost = search_translation(current.back(), previous.back(), shift_only);
  const IntensityStatistics target = compute_intensity_statistics(current.back());
  const IntensityStatistics source = compute_intensity_statistics(previous.back());
  with_exposure.gain = static_cast<float>(
      std::clamp(target.standard_deviation / source.standard_deviation, 1 / max_gain, max_gain));
  with_exposure.offset = static_cast<float>(target.mean - with_exposure.gain * source.mean);
  const float exposure_cost = search_translation(
      current.back(), apply_exposure(previous.back(), with_exposure), with_exposure);
  return exposure_cost < exposure_cost_ratio * shift_only_cost ? with_exposure : shift_only;
}

PaddedRgb apply_exposure(const PaddedRgb& rgb, const GlobalAlignment& alignment) {
  PaddedRgb out = resize_to_padded(rgb, rgb[0].size());
  for (PaddedPlane& plane : out) plane.apply_gain(alignment.gain, alignment.offset, 1);
  return out;
}

}  // namespace popout::detail::video
