// Linear interpolation with aligned pixel centers and clamped edges.
#pragma once

#include <algorithm>

#include "popout/image.hpp"

namespace popout::detail {

// Returns the input coordinate of output sample `index`.
inline double compute_source_position(std::ptrdiff_t index, int input_length, int output_length) {
  return std::clamp((static_cast<double>(index) + 0.5) * input_length / output_length - 0.5, 0.0,
                    input_length - 1.0);
}

// Returns pixel (y, x) of `map` resized to `size`.
inline double sample_bilinear(ConstMapView map, Size size, int y, int x) {
  const auto [rows, columns] = map.size;
  const double v = compute_source_position(y, rows, size.height);
  const double u = compute_source_position(x, columns, size.width);
  const int top = static_cast<int>(v), left = static_cast<int>(u);
  const auto interpolate_row = [&, right = std::min(left + 1, columns - 1)](const float* row) {
    return row[left] + (u - left) * (row[right] - row[left]);
  };
  const double upper = interpolate_row(map.row(top)),
               lower = interpolate_row(map.row(std::min(top + 1, rows - 1)));
  return upper + (v - top) * (lower - upper);
}

}  // namespace popout::detail
