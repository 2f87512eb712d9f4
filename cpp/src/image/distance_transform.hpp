// The exact Euclidean distance transform of Felzenszwalb and Huttenlocher, row by row.
#pragma once

#include <cstdint>
#include <vector>

#include "popout/image.hpp"

namespace popout::detail {

// Finds the nearest foreground pixel of each pixel. Ties go to the smallest x, then the smallest
// y, as in SciPy.
class DistanceTransform {
 public:
  // `foreground` must have at least one nonzero pixel.
  explicit DistanceTransform(RasterView<const std::uint8_t> foreground);

  // Sets columns[x] to the column of the foreground pixel that is nearest to (x, y), for each x.
  void find_nearest_columns(int y, int* columns);
  // Returns, for each column, the row of that column's foreground pixel that is nearest to row `y`.
  const int* get_nearest_rows(int y) const { return nearest_rows_.row(y); }

 private:
  // (x − column)² + dy²: the squared distance from x to the nearest foreground pixel of `column`.
  struct Parabola {
    std::int64_t column, intercept;
    std::int64_t evaluate(std::int64_t x) const { return intercept - 2 * x * column; }  // Omits x².
  };

  void compute_lower_envelope(int y, int begin, int end, int* columns);

  Raster<int> nearest_rows_;
  std::vector<Parabola> envelope_;
};

}  // namespace popout::detail
