#include "crops/salient_regions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "image/connected_components.hpp"
#include "image/statistics.hpp"

namespace popout::detail {
namespace {

// A component's subpixel extent along one axis, in pixels of the map.
struct Extent {
  double begin = std::numeric_limits<double>::infinity(), end = 0;

  // Grows to the points at which the interpolation from `*value`, which exceeds `threshold`, to
  // each neighbor crosses `threshold`. `value` is at `index` of `count` values, `stride` apart.
  void include(const float* value, int index, int count, std::ptrdiff_t stride, float threshold) {
    const auto find_crossing = [&](float neighbor) {
      return neighbor > threshold ? 0 : (1.0 * *value - threshold) / (1.0 * *value - neighbor);
    };
    begin = std::min(begin, index == 0 ? 0 : index + 0.5 - find_crossing(value[-stride]));
    end = std::max(end, index + 1 == count ? count : index + 0.5 + find_crossing(value[stride]));
  }

  // Writes the range of image pixels whose centers lie inside. It is never empty.
  void convert_to_pixels(int map_length, int image_length, int& first, int& last) const {
    first = std::min(static_cast<int>(std::floor(begin * image_length / map_length + 0.5)),
                     image_length - 1);
    last = std::max(static_cast<int>(std::ceil(end * image_length / map_length - 0.5)), first + 1);
  }
};

struct ComponentSums {
  Extent horizontal, vertical;
  double pixel_count = 0, mass = 0, excess = 0, x_moment = 0, y_moment = 0;
};

}  // namespace

std::vector<SalientRegion> find_salient_regions(ConstMapView map, float threshold,
                                                Size image_size) {
  const auto [row_count, column_count] = map.size;
  const ConnectedComponents components =
      label_components(map, [threshold](float value) { return value > threshold; });
  std::vector<ComponentSums> component_sums(components.count);
  for (const RowRun& run : components.runs) {
    ComponentSums& sums = component_sums[run.label];
    const float* row = map.row(run.y);
    for (const int x : {run.begin, run.end - 1})
      sums.horizontal.include(row + x, x, column_count, 1, threshold);
    for (int x = run.begin; x < run.end; ++x) {
      sums.vertical.include(row + x, run.y, row_count, map.stride, threshold);
      const double excess = 1.0 * row[x] - threshold;
      sums.mass += row[x];
      sums.excess += excess;
      sums.x_moment += excess * (x + 0.5);
      sums.y_moment += excess * (run.y + 0.5);
    }
    sums.pixel_count += run.end - run.begin;
  }
  const double total_mass = sum_values(map);
  std::vector<SalientRegion> regions;
  for (const ComponentSums& sums : component_sums) {
    Box box;
    sums.horizontal.convert_to_pixels(column_count, image_size.width, box.left, box.right);
    sums.vertical.convert_to_pixels(row_count, image_size.height, box.top, box.bottom);
    regions.push_back({.box = box,
                       .area_fraction = sums.pixel_count / map.size.pixels(),
                       .mass_fraction = std::min(sums.mass / total_mass, 1.0),
                       .centroid = {sums.x_moment / sums.excess / column_count,
                                    sums.y_moment / sums.excess / row_count}});
  }
  std::stable_sort(regions.begin(), regions.end(),
                   [](const auto& a, const auto& b) { return a.mass_fraction > b.mass_fraction; });
  return regions;
}

}  // namespace popout::detail
