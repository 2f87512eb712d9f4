#include "image/intensity_statistics.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "image/statistics.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

using Values = std::vector<double>;

// One pixel in this many, in each tail, may be an outlier. A dead sensor column is rarer.
constexpr std::size_t pixels_per_outlier = 200;
// Inliers extend beyond the percentile range by a fraction of its span, or by a multiple of the
// noise level if that is larger, which keeps a small object on a noisy background.
constexpr double margin_in_spans = 0.25, margin_in_noise_levels = 16;
// The neighbor's offset on both axes. It avoids row and column noise, and exceeds the correlation
// length of sensor noise.
constexpr int neighbor_distance = 2;
// The correlation of neighbors, in standard errors, from plausible for noise to certain structure.
constexpr double correlation_ramp_start = 4, correlation_ramp_end = 8;
// The illumination model's residual as a fraction of the standard deviation, from a blank wall to
// an image with content.
constexpr double residual_ramp_start = 0.01, residual_ramp_end = 0.03;
// Keeps the illumination fit solvable for a single row or column.
constexpr double ridge = 1e-6;
// Resampling a constant image leaves a span of up to this many machine epsilons.
constexpr double max_rounding_epsilons = 4;

// Pixels with alpha > 0. The first `neighbors.size()` of them have a visible neighbor.
struct SamplePositions {
  std::vector<std::ptrdiff_t> pixels, neighbors;  // byte offsets
  Values midpoint_y, midpoint_x;                  // of each pair, in [−1, 1]
};

// Selects every pixel of a small image, or a Fibonacci lattice, which does not alias with stripes.
SamplePositions select_visible_positions(const ChannelLayout& channels, int sample_count) {
  constexpr std::uint32_t golden_ratio = 2'654'435'769;  // the fractional part, in 32 bits
  const auto [height, width] = channels.size;
  const int count = static_cast<int>(std::min<std::int64_t>(sample_count, channels.size.pixels()));
  const bool is_exhaustive = count == channels.size.pixels();
  const double row_spacing = 1.0 * height / count, y_scale = 1.0 / height, x_scale = 1.0 / width;
  const auto get_neighbor = [](int position, int length) {
    return position + neighbor_distance < length ? position + neighbor_distance
                                                 : std::max(position - neighbor_distance, 0);
  };
  const std::vector<std::ptrdiff_t> zeros(count);
  SamplePositions positions{zeros, zeros, Values(count), Values(count)};
  for (int i = 0; i < count; ++i) {
    const int y = is_exhaustive ? i / width : static_cast<int>((i + 0.5) * row_spacing);
    const int x =
        is_exhaustive ? i % width : static_cast<int>(std::int64_t{i * golden_ratio} * width >> 32);
    const int next_y = get_neighbor(y, height), next_x = get_neighbor(x, width);
    positions.pixels[i] = channels.get_offset(y, x);
    positions.neighbors[i] = channels.get_offset(next_y, next_x);
    positions.midpoint_y[i] = (y + next_y) * y_scale - 1;
    positions.midpoint_x[i] = (x + next_x) * x_scale - 1;
  }
  if (!channels.has_alpha) return positions;

  const Values alpha = channels.gather(3, 1, positions.pixels),
               next_alpha = channels.gather(3, 1, positions.neighbors);
  SamplePositions visible;
  for (const bool has_visible_neighbor : {true, false}) {
    for (int i = 0; i < count; ++i) {
      if (!(alpha[i] > 0) || has_visible_neighbor != (next_alpha[i] > 0)) continue;
      visible.pixels.push_back(positions.pixels[i]);
      if (!has_visible_neighbor) continue;
      visible.neighbors.push_back(positions.neighbors[i]);
      visible.midpoint_y.push_back(positions.midpoint_y[i]);
      visible.midpoint_x.push_back(positions.midpoint_x[i]);
    }
  }
  return visible;
}

// A least-squares quadratic surface, which models uneven illumination.
class IlluminationModel {
 public:
  explicit IlluminationModel(const SamplePositions& positions)
      : terms_(positions.midpoint_y.size(), 6) {
    const Eigen::Map<const Eigen::ArrayXd> y(positions.midpoint_y.data(), terms_.rows()),
        x(positions.midpoint_x.data(), terms_.rows());
    terms_ << Eigen::ArrayXd::Ones(terms_.rows()), y, x, y * y, y * x, x * x;
    normal_.compute(terms_.transpose().lazyProduct(terms_) + ridge * Square::Identity());
  }

  double compute_squared_residual(const Eigen::VectorXd& values) const {
    const Eigen::Matrix<double, 6, 1> weights =
        normal_.solve(terms_.transpose().lazyProduct(values));
    return (values - terms_.lazyProduct(weights)).squaredNorm();
  }

 private:
  using Square = Eigen::Matrix<double, 6, 6>;

  Eigen::Matrix<double, Eigen::Dynamic, 6> terms_;
  Eigen::LLT<Square> normal_;
};

// Returns elements 0 and `n` of `values` sorted by `order`.
template <class Order>
std::pair<double, double> select_first_and_nth(const Values& values, std::size_t n, Order order) {
  Values head(n + 1);
  std::partial_sort_copy(values.begin(), values.end(), head.begin(), head.end(), order);
  return {head.front(), head.back()};
}

// Returns 0 for integer types.
double get_machine_epsilon(Element element) {
  if (element == Element::float16) return 0x1p-10;
  if (element == Element::float32) return 0x1p-23;
  return element == Element::float64 ? 0x1p-52 : 0;
}

// Whether `values` lie on two or more of the 256 levels of a white of 1, 255 or 65535.
bool is_eight_bit(const Values& values, MinMax<double> range, Element element) {
  if (range.min_value < 0 || range.max_value > 65535) return false;
  const double levels_per_unit = range.max_value <= 1     ? 255
                                 : range.max_value <= 255 ? 1
                                                          : 255 / 65535.0;
  const double epsilon =
      std::max(get_machine_epsilon(element), get_machine_epsilon(Element::float32));
  return range.span() * levels_per_unit > 0.5 &&
         std::all_of(values.begin(), values.end(), [=](double v) {
           const double level = v * levels_per_unit;
           return std::abs(level - static_cast<int>(level + 0.5)) <= epsilon * level;
         });
}

// The colors of the sampled pixels and of their neighbors, planar.
struct NeighborPairs {
  NeighborPairs(const ChannelLayout& channels, const SamplePositions& positions)
      : color_count(channels.color_count),
        pixel_count(positions.pixels.size()),
        count(positions.neighbors.size()),
        pixel_values(channels.gather(0, color_count, positions.pixels)),
        neighbor_values(channels.gather(0, color_count, positions.neighbors)) {
    for (const Values* values : {&pixel_values, &neighbor_values}) {
      for (const double value : *values) {
        if (!std::isfinite(value)) check_finite(value);
      }
    }
  }

  // Returns the median absolute difference between neighbors.
  double estimate_noise_level() const {
    if (count == 0) return 0;
    Values differences(count);
    for (int c = 0; c < color_count; ++c) {
      for (std::size_t i = 0; i < count; ++i)
        differences[i] +=
            std::abs(pixel_values[c * pixel_count + i] - neighbor_values[c * count + i]);
    }
    return compute_median(std::move(differences)) / color_count;
  }

  // Returns the confidence, in [0, 1], that neighbors are correlated after clipping to
  // `inlier_range` and removing the illumination.
  double compute_coherence(MinMax<double> inlier_range,
                           const IlluminationModel& illumination) const {
    const auto clip = [&](const double* values) -> Eigen::ArrayXd {
      return Eigen::ArrayXd::Map(values, count)
                 .max(inlier_range.min_value)
                 .min(inlier_range.max_value) *
             (1 / inlier_range.magnitude());
    };
    const auto center = [](const Eigen::ArrayXd& values) -> Eigen::VectorXd {
      return values - values.mean();
    };
    double total = 0, sum_residual = 0, difference_residual = 0;
    for (int c = 0; c < color_count; ++c) {
      const Eigen::ArrayXd a = clip(&pixel_values[c * pixel_count]),
                           b = clip(&neighbor_values[c * count]);
      const Eigen::VectorXd sums = center(a + b);
      total += sums.squaredNorm();
      sum_residual += illumination.compute_squared_residual(sums);
      difference_residual += illumination.compute_squared_residual(center(a - b));
    }
    if (sum_residual == 0) return 0;
    const double correlation =
        std::abs(sum_residual - difference_residual) / (sum_residual + difference_residual);
    return linear_step(correlation * std::sqrt(count), correlation_ramp_start,
                       correlation_ramp_end) *
           linear_step(std::sqrt(sum_residual / total), residual_ramp_start, residual_ramp_end);
  }

  int color_count;
  std::size_t pixel_count, count;
  Values pixel_values, neighbor_values;
};

}  // namespace

IntensityStatistics sample_intensity_statistics(const ChannelLayout& channels, int sample_count) {
  const SamplePositions positions = select_visible_positions(channels, sample_count);
  const NeighborPairs pairs(channels, positions);
  if (pairs.pixel_count == 0) return {};
  const std::size_t tail_count =
      (pairs.pixel_count + pixels_per_outlier / 2) / pixels_per_outlier * channels.color_count;
  const auto [min_value, low] = select_first_and_nth(pairs.pixel_values, tail_count, std::less());
  const auto [max_value, high] =
      select_first_and_nth(pairs.pixel_values, tail_count, std::greater());
  const MinMax<double> range{min_value, max_value};
  IntensityStatistics statistics{static_cast<int>(pairs.pixel_count), range, range};
  if (min_value == max_value || is_eight_bit(pairs.pixel_values, range, channels.element))
    return statistics;

  // If the percentiles coincide, the few other values are the image's only content.
  if (low < high) statistics.percentile_range = {low, high};
  const double noise_level = pairs.estimate_noise_level();
  const double margin = std::max(margin_in_spans * statistics.percentile_range.span(),
                                 margin_in_noise_levels * noise_level);
  const MinMax<double> inlier_range = statistics.inlier_range = {
      std::max(min_value, statistics.percentile_range.min_value - margin),
      std::min(max_value, statistics.percentile_range.max_value + margin)};
  statistics.structure_confidence =
      noise_level > 0 ? pairs.compute_coherence(inlier_range, IlluminationModel(positions)) : 1;
  if (const double rounding = max_rounding_epsilons * get_machine_epsilon(channels.element)) {
    statistics.structure_confidence *=
        linear_step(inlier_range.span() / inlier_range.magnitude(), rounding, 2 * rounding);
  }
  return statistics;
}

void check_finite(double value) {
  if (std::isfinite(value)) return;
  throw_invalid_argument(
      "image contains NaN or infinity; replace those values, or make their pixels transparent ",
      "with np.ma.masked_invalid");
}

}  // namespace popout::detail
