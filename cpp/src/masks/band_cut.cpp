#include "masks/band_cut.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "masks/min_cut.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// Tall images are cut in overlapping strips, which bounds each graph and gives parallel tasks.
constexpr int overlap_rows = 12, min_split_rows = 128;
// The capacity of an edge between two pixels of equal color.
constexpr float max_edge_capacity = 1024;
// An edge's weight is min_edge_weight + 1 / (1 + contrast_falloff × d² / mean d²)², for a color
// distance d. Unlike a Gaussian's, this tail still ranks the steepest step of a blurred edge below
// its neighbors.
constexpr float contrast_falloff = 0.5f;
constexpr float min_edge_weight = 0.01f;

// Calls visit(x) for each x in [begin, end) with flags(x) != 0. Flags are sparse, so blocks of
// `Block` values are first tested in a vectorized loop.
template <int Block = 256, class Flags, class Visit>
void for_each_flagged(std::ptrdiff_t begin, std::ptrdiff_t end, Flags flags, Visit visit) {
  if constexpr (Block < 16) {
    for (; begin < end; ++begin) {
      if (flags(begin)) visit(static_cast<int>(begin));
    }
  } else {
    for (; begin + Block <= end; begin += Block) {
      std::uint8_t any_flags = 0;
#pragma omp simd reduction(| : any_flags)
      for (int i = 0; i < Block; ++i) any_flags |= flags(begin + i);
      if (any_flags) for_each_flagged<Block / 16>(begin, begin + Block, flags, visit);
    }
    for_each_flagged<Block / 16>(begin, end, flags, visit);
  }
}

template <class Visit>
void for_each_difference(const std::uint8_t* a, const std::uint8_t* b, int count, Visit visit) {
  for_each_flagged(0, count, [=](std::ptrdiff_t x) { return a[x] ^ b[x]; }, visit);
}

int compute_squared_distance(Rgba a, Rgba b) {
  const int r = a.r - b.r, g = a.g - b.g, blue = a.b - b.b;
  return r * r + g * g + blue * blue;
}

// Returns the mean squared color distance between adjacent pixels, from a sample of the rows.
float estimate_mean_contrast(const Raster<Rgba>& image) {
  constexpr int sampled_row_count = 32;
  double sum = 0, count = 1;
  for (int y = 1; y < image.height(); y += 1 + image.height() / sampled_row_count) {
    const Rgba *row = image.row(y), *above = image.row(y - 1);
    for (int x = 1; x < image.width(); x += 2, count += 2) {
      sum +=
          compute_squared_distance(row[x], row[x - 1]) + compute_squared_distance(row[x], above[x]);
    }
  }
  return static_cast<float>(sum / count);
}

// Returns boxes over the pixels on both sides of each boundary edge that starts in rows [top,
// bottom).
std::vector<Box> find_boundary_edges(MaskView labels, int top, int bottom) {
  const int height = labels.size.height, width = labels.size.width;
  std::vector<Box> edges;
  for (int y = top; y < bottom; ++y) {
    const std::uint8_t* row = labels.row(y);
    for_each_difference(row, row + 1, width - 1,
                        [&](int x) { edges.push_back({x, y, x + 2, y + 1}); });
    if (y + 1 == height) break;
    for_each_difference(row, labels.row(y + 1), width, [&](int x) {
      if (!edges.empty() && edges.back() == Box{edges.back().left, y, x, y + 2}) {
        ++edges.back().right;
      } else {
        edges.push_back({x, y, x + 1, y + 2});
      }
    });
  }
  return edges;
}

struct PixelLabel {
  PixelCoordinate position;
  std::uint8_t label;
};

// A pixel's eight neighbors, in the order of neighbor_offsets. Those outside the image are
// transparent.
struct Neighbors {
  Neighbors(const Raster<Rgba>& image, MaskView all_labels, PixelCoordinate position) {
    const auto [height, width] = image.size();
    const bool is_inner =
        position.y > 0 && position.y + 1 < height && position.x > 0 && position.x + 1 < width;
    const Rgba* center = &image(position.y, position.x);
    const std::uint8_t* center_label = all_labels.row(position.y) + position.x;
    for (int d = 0; d < MinCut::direction_count; ++d) {
      const auto [dy, dx] = neighbor_offsets[d];
      const int y = position.y + dy, x = position.x + dx;
      const bool is_inside = is_inner || (y >= 0 && y < height && x >= 0 && x < width);
      colors[d] = is_inside ? center[std::ptrdiff_t{dy} * width + dx] : Rgba{};
      labels[d] = is_inside ? center_label[dy * all_labels.stride + dx] : 0;
    }
  }

  // Returns the capacity of the edge to each neighbor. It is 0 for a transparent neighbor, so
  // following the alpha channel's boundary is free.
  std::array<int, MinCut::direction_count> compute_capacities(Rgba center, float falloff) const {
    constexpr float diagonal = 0.7071f * max_edge_capacity;
    constexpr float max_capacities[] = {max_edge_capacity, diagonal, max_edge_capacity, diagonal,
                                        max_edge_capacity, diagonal, max_edge_capacity, diagonal};
    std::array<int, MinCut::direction_count> result;
#pragma omp simd
    for (int d = 0; d < MinCut::direction_count; ++d) {
      // Loading the colors as 32-bit words lets this loop vectorize.
      int word;
      std::memcpy(&word, colors + d, sizeof word);
      const auto get_channel = [word](int index) {
        return static_cast<float>(word >> 8 * index & 255);
      };
      const float r = get_channel(0) - center.r, g = get_channel(1) - center.g,
                  b = get_channel(2) - center.b;
      const float edge = 1 + falloff * (r * r + g * g + b * b);
      const int capacity =
          static_cast<int>(max_capacities[d] * (min_edge_weight + 1 / (edge * edge)));
      result[d] = get_channel(3) >= min_visible_alpha ? capacity : 0;
    }
    return result;
  }

  Rgba colors[MinCut::direction_count];
  std::uint8_t labels[MinCut::direction_count];
};

// Labels the unknown pixels of rows [top, bottom). All other pixels keep their current labels.
std::vector<PixelLabel> cut_rows(const Raster<Rgba>& image, const Energy& energy, float contrast,
                                 MaskView labels, int top, int bottom) {
  const std::vector<PixelCoordinate> positions = find_unknown_pixels(labels, top, bottom);
  MinCut graph(positions.size());
  Raster<MinCut::Id> recent_ids({2, image.width()});
  const float falloff = contrast_falloff / contrast,
              capacity_scale = max_edge_capacity / energy.smoothness;
  MinCut::Id id = 0;
  for (const auto [y, x] : positions) {
    prefetch(image, positions, id);
    recent_ids(y & 1, x) = ++id;
    if (image(y, x).a < min_visible_alpha) continue;
    const Neighbors neighbors(image, labels, {y, x});
    const auto capacities = neighbors.compute_capacities(image(y, x), falloff);
    int terminal_capacity = static_cast<int>(capacity_scale * energy.terminal_capacity(y, x));
#pragma GCC unroll 8
    for (int d = 0; d < MinCut::direction_count; ++d) {
      const int v = y + neighbor_offsets[d].y, u = x + neighbor_offsets[d].x;
      const bool is_unknown = (neighbors.labels[d] & unknown_bit) && v >= top && v < bottom;
      if (is_unknown && d < 4) graph.add_edge(id, d, recent_ids(v & 1, u), capacities[d]);
      terminal_capacity += !is_unknown * (2 * (neighbors.labels[d] & 1) - 1) * capacities[d];
    }
    graph.set_terminal_capacity(id, terminal_capacity);
  }
  graph.solve();
  std::vector<PixelLabel> results(positions.size());
  for (MinCut::Id i = 0; i < id; ++i) results[i] = {positions[i], graph.is_on_source_side(i + 1)};
  return results;
}

}  // namespace

std::vector<PixelCoordinate> find_unknown_pixels(MaskView labels, int top, int bottom) {
  std::vector<PixelCoordinate> positions;
  for (int y = top, width = labels.size.width; y < bottom; ++y) {
    const std::uint8_t* row = labels.row(y);
    for_each_flagged(
        0, width, [=](std::ptrdiff_t x) { return row[x] & unknown_bit; },
        [&](int x) { positions.push_back({y, x}); });
  }
  return positions;
}

void mark_boundary_unknown(MaskView labels, int radius, int thread_count) {
  const int height = labels.size.height, width = labels.size.width;
  const int strip_count = divide_up(height, strip_rows), padding = radius - 1;
  thread_count = choose_thread_count(cost::pass * labels.size.pixels(), thread_count);
  std::vector<std::vector<Box>> boundary_edges(strip_count);
  parallel_for_chunks(height, strip_rows, thread_count, [&](int top, int bottom) {
    boundary_edges[top / strip_rows] = find_boundary_edges(labels, top, bottom);
  });
  // Each task writes only its own rows, so it also reads the edges of the two adjacent strips.
  parallel_for_chunks(height, strip_rows, thread_count, [&](int top, int bottom) {
    const int strip = top / strip_rows;
    for (int index = std::max(strip - 1, 0); index < std::min(strip + 2, strip_count); ++index) {
      for (const Box edge : boundary_edges[index]) {
        const int left = std::max(edge.left - padding, 0),
                  right = std::min(edge.right + padding, width);
        for (int y = std::max(edge.top - padding, top); y < std::min(edge.bottom + padding, bottom);
             ++y) {
          std::uint8_t* row = labels.row(y);
          for (int x = left; x < right; ++x) row[x] |= unknown_bit;
        }
      }
    }
  });
}

void cut_band(const Raster<Rgba>& image, const Energy& energy, MaskView labels, int thread_count) {
  // An even count keeps two threads equally busy. It must not depend on thread_count.
  const int height = image.height();
  const int strip_count =
      height < min_split_rows ? 1 : 2 * std::max(1, (height + strip_rows) / (2 * strip_rows));
  const auto get_first_row = [&](int strip) {
    return static_cast<int>(std::int64_t{strip} * height / strip_count);
  };
  const float contrast = estimate_mean_contrast(image) + energy.contrast_floor;
  std::vector<std::vector<PixelLabel>> results(strip_count);
  parallel_for(strip_count, choose_thread_count(cost::scalar_pass * image.count(), thread_count),
               [&](int strip, int) {
                 results[strip] =
                     cut_rows(image, energy, contrast, labels,
                              std::max(get_first_row(strip) - overlap_rows, 0),
                              std::min(get_first_row(strip + 1) + overlap_rows, height));
               });
  for (int strip = 0; strip < strip_count; ++strip) {
    for (const auto& [position, label] : results[strip]) {
      if (position.y >= get_first_row(strip) && position.y < get_first_row(strip + 1))
        labels.row(position.y)[position.x] = label;
    }
  }
}

}  // namespace popout::detail
