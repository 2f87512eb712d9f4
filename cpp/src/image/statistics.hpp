// Statistics of a map's values.
#pragma once

#include <algorithm>
#include <array>

#include "popout/image.hpp"
#include "runtime/array_kernels.hpp"

namespace popout::detail {

MinMax<float> compute_min_max(ConstMapView map, int thread_count = 1);

// Whether the values differ only by rounding error.
inline bool is_flat(MinMax<float> range) {
  return range.max_value - range.min_value <= 1e-5f * range.max_value;
}

double sum_values(ConstMapView map);

// Returns the upper median. `values` must not be empty.
template <class Values>
auto compute_median(Values values) {
  const auto middle = values.begin() + (values.end() - values.begin()) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// A 256-bin histogram whose bin centers are evenly spaced over `range`.
struct Histogram {
  static constexpr int last_bin = 255;

  // If `range` is flat, every value is in bin 0.
  Histogram(ConstMapView map, MinMax<float> range);

  // Returns Otsu's (1979) threshold as a fractional bin index.
  double compute_otsu_bin() const;

  double min_value, bins_per_unit;
  std::array<int, last_bin + 1> counts{};
};

// Returns Otsu's threshold in the map's units, or infinity if `range` is flat.
float compute_otsu_threshold(ConstMapView map, MinMax<float> range);

// Returns 0 at `start` and 1 at `end`, linear between and clamped outside. `end` may be below
// `start`.
inline float linear_step(double value, double start, double end) {
  return static_cast<float>(std::clamp((value - start) / (end - start), 0.0, 1.0));
}

}  // namespace popout::detail
