#include "image/statistics.hpp"

#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "image/rows.hpp"

namespace popout::detail {

MinMax<float> compute_min_max(ConstMapView map, int thread_count) {
  Map row_bounds({map.size.height, 2});
  for_each_row(map.size, cost::pass, thread_count, [&](int y) {
    const MinMax<float> row = array_kernels().min_max(map.row(y), map.size.width);
    row_bounds(y, 0) = row.min_value;
    row_bounds(y, 1) = row.max_value;
  });
  return array_kernels().min_max(row_bounds.data(), row_bounds.count());
}

double sum_values(ConstMapView map) {
  double total = 0;
  for (int y = 0; y < map.size.height; ++y) {
    total += std::accumulate(map.row(y), map.row(y) + map.size.width, 0.0);
  }
  return total;
}

Histogram::Histogram(ConstMapView map, MinMax<float> range)
    : min_value(range.min_value),
      bins_per_unit(is_flat(range) ? 0 : last_bin / (range.max_value - min_value)) {
  // Neighbors often share a bin, and one table would serialize their increments.
  constexpr int table_count = 4;
  int partial_counts[table_count][last_bin + 1] = {};
  std::vector<int> bins(map.size.width);
  for (int y = 0; y < map.size.height; ++y) {
    std::transform(map.row(y), map.row(y) + map.size.width, bins.begin(), [this](float value) {
      return static_cast<int>((value - min_value) * bins_per_unit + 0.5);
    });
    for (std::size_t x = 0; x < bins.size(); ++x) ++partial_counts[x % table_count][bins[x]];
  }
  for (const auto& partial_count : partial_counts)
    std::transform(counts.begin(), counts.end(), partial_count, counts.begin(), std::plus());
}

double Histogram::compute_otsu_bin() const {
  double count = 0, sum = 0;
  for (int bin = 0; bin <= last_bin; ++bin) {
    count += counts[bin];
    sum += 1.0 * counts[bin] * bin;
  }

  // Thresholds tie across empty bins, so the result is the midpoint of the tied ones.
  double max_variance = 0, count_below = 0, sum_below = 0;
  int first = 0, last = 0;
  for (int bin = 0; bin < last_bin; ++bin) {
    count_below += counts[bin];
    sum_below += 1.0 * counts[bin] * bin;
    const double deviation = sum_below - sum * count_below / count;
    const double between_class_variance =
        deviation * deviation / (count_below * (count - count_below));
    if (between_class_variance > max_variance) {
      max_variance = between_class_variance;
      first = bin;
    }
    if (between_class_variance == max_variance) last = bin;
  }
  return (first + last + 1) / 2.0;
}

float compute_otsu_threshold(ConstMapView map, MinMax<float> range) {
  if (is_flat(range)) return std::numeric_limits<float>::infinity();
  const Histogram histogram(map, range);
  return static_cast<float>(histogram.min_value +
                            histogram.compute_otsu_bin() / histogram.bins_per_unit);
}

}  // namespace popout::detail
