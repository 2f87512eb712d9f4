#include "masks/thin_structures.hpp"

#include <algorithm>
#include <vector>

#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// The distance in pixels from a structure's pixel to the two samples that flank it.
constexpr int flank_distance = 3;

// Tracing is undone if it visits more than this multiple of height + width, as on a sparse grid.
constexpr std::size_t max_trace_factor = 10;

struct Endpoint {
  PixelCoordinate position;
  // Steps allowed without confident flanks, which a fork or the structure's root lacks.
  int remaining_steps;
};

}  // namespace

void mark_thin_structures_unknown(const Raster<Rgba>& image, const RefinementColors& colors,
                                  MaskView labels, int thread_count) {
  if (colors.is_textured[0] && colors.is_textured[1]) return;
  const auto is_inside = [&](int y, int x) {
    return y >= 0 && y < image.height() && x >= 0 && x < image.width();
  };
  const auto has_color_of = [&](int label, int y, int x) {
    return is_inside(y, x) &&
           (label ? 1 : -1) * colors.log_ratio(image(y, x)) > confident_log_ratio;
  };
  const auto get_label = [&](int y, int x) { return labels.row(y)[x] & 1; };
  const auto is_mislabeled = [&](int y, int x) {
    return !colors.is_textured[get_label(y, x)] && has_color_of(1 - get_label(y, x), y, x);
  };
  const auto is_flanked = [&](int y, int x) {
    return std::any_of(neighbor_offsets, neighbor_offsets + 4, [&](PixelCoordinate offset) {
      return has_color_of(get_label(y, x), y + flank_distance * offset.y,
                          x + flank_distance * offset.x) &&
             has_color_of(get_label(y, x), y - flank_distance * offset.y,
                          x - flank_distance * offset.x);
    });
  };

  // Only these pixels can extend the band, and the test is cheaper than one of their color.
  const auto is_next_to_known = [&](PixelCoordinate position) {
    const auto [y, x] = position;
    const int left = std::max(x - 1, 0), right = std::min(x + 1, image.width() - 1);
    const std::uint8_t* above = labels.row(std::max(y - 1, 0));
    const std::uint8_t* below = labels.row(std::min(y + 1, image.height() - 1));
    return !(above[left] & above[right] & below[left] & below[right] & unknown_bit);
  };

  std::vector<std::vector<Endpoint>> strip_endpoints(divide_up(image.height(), strip_rows));
  thread_count = choose_thread_count(cost::pass * image.count(), thread_count);
  parallel_for_chunks(image.height(), strip_rows, thread_count, [&](int top, int bottom) {
    const std::vector<PixelCoordinate> band = find_unknown_pixels(labels, top, bottom);
    for (std::size_t i = 0; i < band.size(); ++i) {
      prefetch(image, band, i);
      if (is_next_to_known(band[i]) && is_mislabeled(band[i].y, band[i].x)) {
        strip_endpoints[top / strip_rows].push_back({band[i], flank_distance});
      }
    }
  });
  std::vector<Endpoint> endpoints;
  for (const auto& strip : strip_endpoints)
    endpoints.insert(endpoints.end(), strip.begin(), strip.end());
  const std::size_t max_visit_count =
      max_trace_factor * (image.height() + image.width()) + 2 * endpoints.size();
  std::vector<std::uint8_t*> visited;
  for (std::size_t i = 0; i < endpoints.size(); ++i) {
    if (visited.size() > max_visit_count) {
      for (std::uint8_t* label : visited) *label &= ~unknown_bit;
      return;
    }
    const Endpoint endpoint = endpoints[i];
    for (const PixelCoordinate offset : neighbor_offsets) {
      const int y = endpoint.position.y + offset.y, x = endpoint.position.x + offset.x;
      if (!is_inside(y, x) || (labels.row(y)[x] & unknown_bit)) continue;
      labels.row(y)[x] |= unknown_bit;
      visited.push_back(labels.row(y) + x);
      if (!is_mislabeled(y, x)) continue;
      const int remaining_steps = is_flanked(y, x) ? flank_distance : endpoint.remaining_steps - 1;
      if (remaining_steps > 0) endpoints.push_back({{y, x}, remaining_steps});
    }
  }
}

}  // namespace popout::detail
