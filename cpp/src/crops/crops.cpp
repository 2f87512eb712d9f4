// crop_box, focal_point and regions.
#include <algorithm>
#include <cmath>
#include <vector>

#include "crops/crop_search.hpp"
#include "crops/salient_regions.hpp"
#include "image/boxes.hpp"
#include "image/statistics.hpp"
#include "image/working_image.hpp"
#include "maps/saliency_input.hpp"
#include "popout/regions.hpp"
#include "runtime/checks.hpp"

namespace popout {
namespace detail {
namespace {

// Regions with less than this fraction of the largest region's mass do not count as objects.
constexpr float min_relative_mass = 0.15f;
// The map's size for finding the objects that need a margin, which need not be exact.
constexpr int margin_pixel_count = 64 * 48;

Map compute_default_crop_map(const ImageView& image, int thread_count) {
  return crop_map(image, {thread_count});
}

// A threshold above the noise of a map that is mostly background. `range` is that of `map`.
float compute_noise_threshold(ConstMapView map, MinMax<float> range) {
  const float typical =
      compute_median(resize(map, compute_working_size(map.size, contour_pixel_count)));
  return std::min(typical + std::max(typical - range.min_value, 0.f),
                  compute_otsu_threshold(map, range));
}

// The threshold at the boundary of the whole subject. Otsu's method on the cube roots keeps a body
// together with its far more salient head.
float compute_foreground_threshold(ConstMapView map, MinMax<float> range) {
  Map roots = resize(map, compute_working_size(map.size, contour_pixel_count));
  for (float& value : roots) value = std::cbrt(std::max(value - range.min_value, 0.f));
  const MinMax<float> root_range = compute_min_max(roots);
  const float root = is_flat(root_range) ? 0 : compute_otsu_threshold(roots, root_range);
  return std::max(range.min_value + root * root * root, compute_noise_threshold(map, range));
}

// The boxes of the main regions of `map`. A flat map has none.
std::vector<Box> find_object_boxes(ConstMapView map, Size image_size) {
  const MinMax<float> range = compute_min_max(map);
  if (is_flat(range)) return {};
  const std::vector<SalientRegion> regions =
      find_salient_regions(map, compute_foreground_threshold(map, range), image_size);
  std::vector<Box> boxes;
  for (const SalientRegion& region : regions) {
    if (region.mass_fraction >= min_relative_mass * regions.front().mass_fraction)
      boxes.push_back(region.box);
  }
  return boxes;
}

}  // namespace
}  // namespace detail

using namespace detail;

Box crop_box(const ImageView& image, double aspect, const CropOptions& options) {
  check_positive("aspect", aspect);
  check_size("image", image.size.height, image.size.width);
  const std::vector<Box> keep = clip_boxes("keep", options.keep, image.size);
  if (options.head) {
    for (const Box head : clip_boxes("head", {*options.head}, image.size))
      return frame_head(head, image.size, aspect, keep);
  }
  const SaliencyInput map(image, options.saliency, compute_default_crop_map, options.threads);
  if (options.tight) {
    Box subject;
    for (const Box box : find_object_boxes(map, image.size)) subject = unite_boxes(subject, box);
    for (const Box box : keep) subject = unite_boxes(subject, box);
    if (subject.width() > 0) return frame_subject(subject, map, image.size, aspect, keep);
  }
  const Map coarse_map =
      resize(map, compute_working_size(ConstMapView(map).size, margin_pixel_count));
  return find_largest_crop(map, find_object_boxes(coarse_map, image.size), image.size, aspect,
                           keep);
}

Point focal_point(const ImageView& image, const FocalPointOptions& options) {
  const SaliencyInput map(image, options.saliency, compute_default_crop_map, options.threads);
  const MinMax<float> range = compute_min_max(map);
  if (is_flat(range)) return {};
  const auto mean = static_cast<float>(sum_values(map) / ConstMapView(map).size.pixels());
  const std::vector<SalientRegion> regions =
      find_salient_regions(map, std::max(mean, compute_noise_threshold(map, range)), image.size);
  return regions.empty() ? Point{} : regions.front().centroid;
}

std::vector<Region> regions(const ImageView& image, const RegionsOptions& options) {
  check_range("threshold", options.threshold, 0, options.saliency ? no_upper_bound : 1);
  check_range("min_area", options.min_area, 0, 1);
  const SaliencyInput map(image, options.saliency, options.model, options.threads);
  const double scale = options.threshold > 1 ? 1 : std::max(compute_min_max(map).max_value, 1.f);
  std::vector<Region> result;
  for (const SalientRegion& region :
       find_salient_regions(map, static_cast<float>(options.threshold * scale), image.size)) {
    if (region.area_fraction >= options.min_area)
      result.push_back({region.box, region.mass_fraction});
  }
  return result;
}

}  // namespace popout
