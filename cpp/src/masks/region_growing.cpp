#include "masks/region_growing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "image/boxes.hpp"
#include "image/connected_components.hpp"
#include "image/resample.hpp"
#include "image/statistics.hpp"
#include "masks/band_cut.hpp"
#include "masks/barrier_distance.hpp"
#include "masks/convex_hull.hpp"

namespace popout::detail {
namespace {

// The constants of `keep` were chosen on DUTS-TR, with a small box on each object and no map.

// Barrier distances are compared by their log ratio, after this many levels are added to each.
constexpr float barrier_noise = 4;
// A smaller log ratio is a tie, which the cut resolves by the shortest boundary.
constexpr float tie_log_ratio = 0.1f;
// Energy::smoothness, for unary terms that are such log ratios.
constexpr float smoothness = 2;

// Colors within this many levels of a seed's belong to the same object.
constexpr float color_tolerance = 30;
// A pixel that touches a kept object joins it, whatever its color, if its distance from the border
// exceeds clutter_factor × the background's median distance + min_contrast.
constexpr float clutter_factor = 3;
constexpr float min_contrast = 20;
// This quantile of the distances from the border, in a box's center, is the kept object's contrast.
constexpr double center_quantile = 0.75;
// A part without edges completes the convex hull of the components within this fraction of
// sqrt(pixel count) of its box. There, its colors may differ by hull_bonus more levels.
constexpr double hull_radius_fraction = 0.05;
constexpr float hull_bonus = 12;

// A component's core is where its blurred indicator exceeds core_threshold × its maximum. The
// blur's σ is core_sigma_fraction × sqrt(area).
constexpr double core_sigma_fraction = 0.2, core_threshold = 0.85;
// A removed region with this fraction of a component leaves only a fringe.
constexpr double full_removal_fraction = 0.8;
// A component under this fraction of another's area is negligible.
constexpr double small_component_fraction = 0.02;

// Returns a copy whose unselected pixels are transparent, so that paths and cuts ignore them.
Raster<Rgba> hide_unselected(const Raster<Rgba>& image, const Mask& selection) {
  Raster<Rgba> result = image.copy();
  for (std::size_t i = 0; i < result.count(); ++i) result[i].a *= selection[i];
  return result;
}

struct ComponentStats {
  double area = 0, seeds = 0;
};

// Returns the components of `mask` for which should_keep(stats, the maxima of all stats) is true.
template <class Predicate>
Mask select_components(const Mask& mask, const Mask& seeds, Predicate should_keep) {
  const ConnectedComponents components =
      label_components<std::uint8_t>(mask, [](int label) { return label != 0; });
  std::vector<ComponentStats> stats(components.count);
  ComponentStats max_stats;
  for (const RowRun& run : components.runs) {
    ComponentStats& component = stats[run.label];
    component.area += run.end - run.begin;
    component.seeds += std::count(seeds.row(run.y) + run.begin, seeds.row(run.y) + run.end, 1);
    max_stats = {std::max(max_stats.area, component.area),
                 std::max(max_stats.seeds, component.seeds)};
  }
  Mask selection(mask.size(), 0);
  for (const RowRun& run : components.runs) {
    if (should_keep(stats[run.label], max_stats)) fill_box<std::uint8_t>(selection, run.box(), 1);
  }
  return selection;
}

// Returns `seeds` and the visible pixels that a minimum cut leaves connected to them. Pixel i
// favors them where seed_distance(i) is below rival_distance(i).
template <class SeedDistance, class RivalDistance>
Mask grow_seeds(const Raster<Rgba>& image, const Mask& seeds, SeedDistance seed_distance,
                RivalDistance rival_distance) {
  Map unary_terms(image.size());
  Mask labels(image.size());
  for (std::size_t i = 0; i < unary_terms.count(); ++i) {
    const float log_ratio =
        std::log((rival_distance(i) + barrier_noise) / (seed_distance(i) + barrier_noise));
    unary_terms[i] = log_ratio - std::clamp(log_ratio, -tie_log_ratio, tie_log_ratio);
    const bool is_excluded = image[i].a < min_visible_alpha || rival_distance(i) == 0;
    labels[i] = seeds[i] ? 1 : is_excluded ? 0 : unknown_bit | (unary_terms[i] > 0);
  }
  cut_band(image, {[&](int y, int x) { return unary_terms(y, x); }, smoothness}, labels, 1);
  return select_components(
      labels, seeds, [](ComponentStats component, ComponentStats) { return component.seeds > 0; });
}

float compute_quantile(const Raster<std::uint8_t>& distances, const Mask& selection,
                       double quantile = 0.5) {
  std::vector<std::uint8_t> values;
  for (std::size_t i = 0; i < selection.count(); ++i) {
    if (selection[i]) values.push_back(distances[i]);
  }
  if (values.empty()) return 0;
  const auto position = values.begin() + static_cast<std::ptrdiff_t>(quantile * values.size());
  std::nth_element(values.begin(), position, values.end());
  return *position;
}

// Returns the convex hull of `kept` and the components of `labels` near it, or no pixels if there
// are no such components.
Mask fill_hull_around(const Mask& labels, const Mask& kept) {
  const int radius = 1 + static_cast<int>(hull_radius_fraction * std::sqrt(labels.count()));
  const Mask nearby = select_components(
      labels, dilate_bits(kept, radius),
      [](ComponentStats component, ComponentStats) { return component.seeds > 0; });
  Mask hull(labels.size(), 0);
  if (count_foreground(nearby) == 0) return hull;
  const Mask joined = make_mask(labels.size(), [&](auto i) { return nearby[i] || kept[i]; });
  for (const RowRun& run : compute_convex_hull(find_runs<std::uint8_t>(joined, std::identity()))) {
    fill_box<std::uint8_t>(hull, run.box(), 1);
  }
  return hull;
}

// Whether three quarters of the boundary between `region` and the other visible pixels lies on an
// edge. The boundary of a region that flooded a shaded background does not.
bool follows_edges(const Raster<Rgba>& image, const Mask& region) {
  int balance = 0;
  for (int y = 1; y + 2 < image.height(); ++y) {
    for (int x = 1; x + 2 < image.width(); ++x) {
      for (const auto [dy, dx] : {PixelCoordinate{0, 1}, {1, 0}}) {
        const Rgba a = image(y - dy, x - dx), b = image(y + 2 * dy, x + 2 * dx);
        if (region(y, x) == region(y + dy, x + dx) || std::min(a.a, b.a) < min_visible_alpha)
          continue;
        const int step = std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)});
        balance += step > barrier_noise ? 1 : -3;
      }
    }
  }
  return balance >= 0;
}

bool reaches_core(const Mask& component, const Mask& reached) {
  Map indicator(component.size());
  std::copy(component.begin(), component.end(), indicator.begin());
  Map depth =
      gaussian_blur(indicator, core_sigma_fraction * std::sqrt(count_foreground(component)));
  array_kernels().multiply(depth.data(), indicator.data(), 1, depth.data(), depth.count());
  const double core_depth = core_threshold * compute_min_max(depth).max_value;
  return count_foreground(make_mask(
             component.size(), [&](auto i) { return reached[i] && depth[i] >= core_depth; })) > 0;
}

}  // namespace

Mask grow_keep_region(const Raster<Rgba>& image, const Mask& labels, const Mask& kept,
                      const Mask& kept_centers, const Mask& removed) {
  const Size size = image.size();
  const Mask is_background =
      make_mask(size, [&](auto i) { return !labels[i] && image[i].a >= min_visible_alpha; });
  const Raster<Rgba> background = hide_unselected(image, is_background);
  const Mask border = make_mask(size, [&](auto i) {
    const int y = static_cast<int>(i / size.width), x = static_cast<int>(i % size.width);
    return is_background[i] && (y == 0 || x == 0 || y + 1 == size.height || x + 1 == size.width);
  });

  // A box often includes some background, mostly near its sides, which must not become a seed.
  const auto contrasts = compute_barrier_distances(background, border);
  const Mask centers =
      make_mask(size, [&](auto i) { return kept_centers[i] && kept[i] && is_background[i]; });
  const float center_contrast = compute_quantile(contrasts, centers, center_quantile);
  const Mask seeds = make_mask(size, [&](auto i) {
    return kept[i] && is_background[i] &&
           (contrasts[i] >= min_contrast || (centers[i] && contrasts[i] >= center_contrast / 2));
  });
  const auto from_seeds = compute_barrier_distances(background, seeds);

  // Grows the seeds against the border pixels whose distance from them is at least
  // `min_border_distance`. Pixels in `favored` also join where the colors are undecided.
  const auto grow = [&](float min_border_distance, const Mask& favored) {
    const auto from_border = compute_barrier_distances(
        background, make_mask(size, [&](auto i) {
          return removed[i] || (border[i] && from_seeds[i] >= min_border_distance);
        }));
    const float max_seed_distance =
        clutter_factor * compute_quantile(from_border, is_background) + min_contrast;
    return grow_seeds(
        background, seeds,
        [&](auto i) { return std::min<float>(from_seeds[i], max_seed_distance); },
        [&](auto i) { return from_border[i] + favored[i] * hull_bonus; });
  };
  // The object may extend past the image's border, so at first only the border unlike it counts.
  const Mask reached =
      make_mask(size, [&](auto i) { return border[i] && from_seeds[i] < unreachable_distance; });
  const float border_distance = compute_quantile(from_seeds, reached);
  Mask region = grow(std::min(border_distance, color_tolerance), Mask(size, 0));
  const bool is_pale =
      compute_quantile(contrasts, centers) < min_contrast && border_distance < 2 * color_tolerance;
  if (!is_pale || follows_edges(background, region)) return region;
  region = grow(0, Mask(size, 0));
  if (follows_edges(background, region)) return region;
  // A part with the background's color has no edge to stop at, so it completes the subject's shape.
  const Mask hull = fill_hull_around(labels, kept);
  if (count_foreground(hull) == 0) return region;
  region = grow(0, hull);
  return make_mask(size, [&](auto i) { return region[i] && hull[i]; });
}

Mask grow_remove_region(const Raster<Rgba>& image, const ColorLikelihoodRatio& colors,
                        const Mask& labels, const Mask& kept, const Mask& removed) {
  const Size size = image.size();
  const auto count_pixels = [&](auto predicate) {
    return count_foreground(make_mask(size, predicate));
  };
  Mask component =
      select_components(labels, removed, [](ComponentStats candidate, ComponentStats max_stats) {
        return candidate.seeds > 0 && candidate.seeds == max_stats.seeds;
      });
  Mask seeds = make_mask(size, [&](auto i) { return removed[i] && component[i]; });
  if (count_foreground(seeds) == 0) return seeds;

  const Raster<Rgba> foreground = hide_unselected(image, component);
  const auto from_seeds = compute_barrier_distances(foreground, seeds),
             from_kept = compute_barrier_distances(foreground, kept);
  const Mask reached = grow_seeds(
      foreground, seeds, [&](auto i) { return from_seeds[i]; },
      [&](auto i) { return std::min<float>(from_kept[i], color_tolerance); });
  // A highlight on the removed region would otherwise remain as an island.
  const Mask small_components = select_components(
      make_mask(size, [&](auto i) { return component[i] && !reached[i]; }), kept,
      [](ComponentStats candidate, ComponentStats max_stats) {
        return candidate.seeds == 0 && candidate.area < small_component_fraction * max_stats.area;
      });
  Mask similar = make_mask(size, [&](auto i) { return reached[i] || small_components[i]; });
  if (count_pixels([&](auto i) { return kept[i] && component[i]; }) > 0) return similar;

  const double area = count_foreground(component);
  const bool covers_component = count_foreground(similar) > full_removal_fraction * area;
  const bool is_only_component = count_pixels([&](auto i) {
                                   return labels[i] && !component[i] && !removed[i];
                                 }) < small_component_fraction * area;
  if (is_only_component) return std::move(covers_component ? seeds : similar);
  // The background seen through a ring is not part of the ring.
  const bool is_hole =
      2 * count_pixels([&](auto i) { return seeds[i] && colors.is_uniform_background(image[i]); }) >
      count_foreground(seeds);
  return std::move(covers_component || (!is_hole && reaches_core(component, similar)) ? component
                                                                                      : similar);
}

}  // namespace popout::detail
