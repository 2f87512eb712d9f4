#include "masks/existing_cutout.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "image/connected_components.hpp"
#include "masks/band_cut.hpp"
#include "masks/convex_hull.hpp"

namespace popout::detail {
namespace {

// A region is all subject if the labels cover this fraction of it.
constexpr double min_subject_fraction = 0.9;
// A photo that was padded, rotated or given round corners fills this fraction of its convex hull.
constexpr double min_photo_solidity = 0.96;
// A partly erased photo still has this fraction of the image's border.
constexpr double min_photo_border_fraction = 0.5;
// Smaller components, as a fraction of the visible area, are letters or ornaments.
constexpr double min_photo_fraction = 0.25;

bool has_photo_shape(const ConnectedComponents& components, int index, double area, Size size) {
  std::vector<RowRun> runs;
  double border_count = 0, hull_area = 0;
  for (const RowRun& run : components.runs) {
    if (run.label != index) continue;
    runs.push_back(run);
    const bool is_border_row = run.y == 0 || run.y + 1 == size.height;
    border_count +=
        is_border_row ? run.end - run.begin : (run.begin == 0) + (run.end == size.width);
  }
  for (const RowRun& run : compute_convex_hull(runs)) hull_area += run.end - run.begin;
  return area >= min_photo_solidity * hull_area ||
         border_count >= min_photo_border_fraction * 2 * (size.height + size.width);
}

}  // namespace

bool is_existing_cutout(const Raster<Rgba>& image, MaskView labels, bool is_from_model) {
  const ConnectedComponents components =
      label_components<Rgba>(image, [](Rgba pixel) { return pixel.a >= min_visible_alpha; });
  std::vector<double> areas(components.count), subject_areas(components.count);
  for (const RowRun& run : components.runs) {
    areas[run.label] += run.end - run.begin;
    subject_areas[run.label] +=
        std::count(labels.row(run.y) + run.begin, labels.row(run.y) + run.end, 1);
  }
  const double visible_area = std::reduce(areas.begin(), areas.end());
  const double subject_area = std::reduce(subject_areas.begin(), subject_areas.end());
  if (visible_area == 0 || visible_area == image.count()) return false;
  if (subject_area >= min_subject_fraction * visible_area) return true;
  if (!is_from_model) return false;
  for (int i = 0; i < components.count; ++i) {
    const bool is_divided = subject_areas[i] < min_subject_fraction * areas[i] &&
                            (subject_areas[i] > 0 || components.count == 1);
    if (is_divided && areas[i] >= min_photo_fraction * visible_area &&
        has_photo_shape(components, i, areas[i], image.size()))
      return false;
  }
  return true;
}

}  // namespace popout::detail
