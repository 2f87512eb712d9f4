#include "image/borders.hpp"

#include <algorithm>

namespace popout::detail {

void fill_border(MapView interior) {
  const auto [height, width] = interior.size;
  for (int y = 0; y < height; ++y) {
    float* row = interior.row(y);
    row[-1] = row[0];
    row[width] = row[width - 1];
  }
  std::copy_n(interior.row(0) - 1, width + 2, interior.row(-1) - 1);
  std::copy_n(interior.row(height - 1) - 1, width + 2, interior.row(height) - 1);
}

Plane pad_edges(const Plane& plane) {
  Plane padded({plane.height() + 2, plane.width() + 2});
  const MapView interior(&padded(1, 1), plane.size(), padded.width());
  for (int y = 0; y < plane.height(); ++y)
    std::copy_n(plane.row(y), plane.width(), interior.row(y));
  fill_border(interior);
  return padded;
}

Planes pad_edges(const Planes& planes) {
  return {pad_edges(planes[0]), pad_edges(planes[1]), pad_edges(planes[2])};
}

}  // namespace popout::detail
