// An image that stores few rows, and interpolates the others while they are blended.
#pragma once

#include <algorithm>
#include <vector>

#include "compositing/blend_kernels.hpp"

namespace popout::detail {

// A solid color has one stored row, a blurred image has a few, and a photo has all of them.
struct InterpolatedImage {
  bool empty() const { return rows.empty(); }

  InterpolatedRow get_row(int y) const {
    const double position = row_positions[y];
    const int upper = static_cast<int>(position), lower = std::min(upper + 1, rows.height() - 1);
    const int weight = static_cast<int>((position - upper) * InterpolatedRow::max_weight + 0.5);
    return {rows.row(upper), rows.row(weight == 0 ? upper : lower), weight};
  }

  Raster<Rgba> rows;                  // At the image's full width.
  std::vector<double> row_positions;  // For each row of the image, a fractional index into `rows`.
};

}  // namespace popout::detail
