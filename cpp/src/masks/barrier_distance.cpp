#include "masks/barrier_distance.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "masks/band_cut.hpp"

namespace popout::detail {
namespace {

struct Path {
  Path extend(PixelCoordinate next, Rgba color) const {
    const auto combine = [&](Rgba bound, auto select) {
      return Rgba{select(bound.r, color.r), select(bound.g, color.g), select(bound.b, color.b), 0};
    };
    return {next, combine(min_color, [](auto a, auto b) { return std::min(a, b); }),
            combine(max_color, [](auto a, auto b) { return std::max(a, b); })};
  }
  int get_barrier() const {
    return std::max(
        {max_color.r - min_color.r, max_color.g - min_color.g, max_color.b - min_color.b});
  }

  PixelCoordinate end;
  Rgba min_color, max_color;
};

}  // namespace

// Dijkstra's algorithm with a bucket queue, which closely approximates the true minimum.
Raster<std::uint8_t> compute_barrier_distances(const Raster<Rgba>& image, const Mask& seeds) {
  const int height = image.height(), width = image.width();
  Raster<std::uint8_t> distances(image.size(), unreachable_distance);
  std::array<std::vector<Path>, unreachable_distance> queues;
  const auto relax = [&](const Path& path) {
    const auto [y, x] = path.end;
    if (image(y, x).a < min_visible_alpha || path.get_barrier() >= distances(y, x)) return;
    distances(y, x) = static_cast<std::uint8_t>(path.get_barrier());
    queues[path.get_barrier()].push_back(path);
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (seeds(y, x)) relax({{y, x}, image(y, x), image(y, x)});
    }
  }
  for (std::vector<Path>& queue : queues) {
    for (std::size_t i = 0; i < queue.size(); ++i) {
      const Path path = queue[i];
      if (path.get_barrier() != distances(path.end.y, path.end.x)) continue;
      for (int direction = 0; direction < 8; direction += 2) {
        const int y = path.end.y + neighbor_offsets[direction].y,
                  x = path.end.x + neighbor_offsets[direction].x;
        if (y >= 0 && y < height && x >= 0 && x < width) relax(path.extend({y, x}, image(y, x)));
      }
    }
  }
  return distances;
}

}  // namespace popout::detail
