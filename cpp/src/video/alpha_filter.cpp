#include "video/alpha_filter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail::video {
namespace {

// The weight of the previous alpha. It is lower under motion, where integer displacements lag.
constexpr float static_history_weight = 0.88f, moving_history_weight = 0.5f;
// The color tolerance, in 8-bit levels, is min_tolerance + noise_factor × the noise level. That is
// the lower quartile of the tiles' mean errors, since occlusion raises the others.
constexpr float min_tolerance = 3, noise_factor = 1.6f, max_noise_level = 16;
// A displacement replaces the best so far only below this fraction of its cost, so that noise
// cannot move a static boundary.
constexpr float max_cost_ratio = 0.9f;
// As fractions of the frame's longer side: the flow's precision, below which it is taken as 0, and
// how far it is blurred across a motion boundary.
constexpr float flow_precision = 0.002f, flow_blur_radius = 0.025f;
constexpr int max_moves_per_step = 3;
constexpr int tiles_per_task = 32;
constexpr double nanoseconds_per_tile = 2000;

using TileBuffer = Rgba[padded_tile_size][padded_tile_size];

struct Offset {
  int dy = 0, dx = 0;
  bool operator==(const Offset&) const = default;
};

// Nearest-neighbor lookup of low-resolution planes at the frame's pixel coordinates.
class FlowSampler {
 public:
  FlowSampler(const FlowWarp& warp, Size frame_size)
      : warp_(warp),
        weights_(warp.compute_history_weights(static_history_weight, moving_history_weight)),
        y_scale_(1.f * frame_size.height / weights_.height()),
        x_scale_(1.f * frame_size.width / weights_.width()),
        precision_(flow_precision * std::max(frame_size.height, frame_size.width)) {}

  float get_weight(int y, int x) const { return weights_[get_index(y, x)]; }

  // The flow at the center of the tile at (top, left).
  Offset get_offset(int top, int left) const {
    const std::size_t index = get_index(top + tile_size / 2, left + tile_size / 2);
    const float dy = warp_.flow_y[index] * y_scale_, dx = warp_.flow_x[index] * x_scale_;
    if (dy * dy + dx * dx < precision_ * precision_) return {};
    return {static_cast<int>(std::lrint(dy)), static_cast<int>(std::lrint(dx))};
  }

 private:
  std::size_t get_index(int y, int x) const {
    const int row = std::clamp(static_cast<int>(y / y_scale_), 0, weights_.height() - 1);
    const int column = std::clamp(static_cast<int>(x / x_scale_), 0, weights_.width() - 1);
    return static_cast<std::size_t>(row) * weights_.width() + column;
  }

  const FlowWarp& warp_;
  Plane weights_;
  float y_scale_, x_scale_, precision_;
};

LayerTile get_layer_tile(Raster<Rgba>& layer, int top, int left) {
  return {&layer(top, left), layer.width(), std::min(tile_size, layer.height() - top),
          std::min(tile_size, layer.width() - left)};
}

PaddedTile as_padded_tile(const TileBuffer& buffer) { return {&buffer[1][1], padded_tile_size}; }

// Fills `buffer` with the tile at (top, left) of an image of `size`, replicating its edges.
// read_row(y, begin, end, out) copies a range of one row.
template <class ReadRow>
void read_padded_tile(Size size, int top, int left, ReadRow read_row, TileBuffer& buffer) {
  const int begin = std::clamp(left - 1, 0, size.width - 1);
  const int end = std::clamp(left + tile_size + 1, begin + 1, size.width);
  const int offset = std::clamp(begin - (left - 1), 0, padded_tile_size - 1);
  for (int y = 0; y < padded_tile_size; ++y) {
    Rgba *first = buffer[y] + offset, *last = first + (end - begin);
    read_row(std::clamp(top - 1 + y, 0, size.height - 1), begin, end, first);
    std::fill(buffer[y], first, *first);
    std::fill(last, buffer[y] + padded_tile_size, last[-1]);
  }
}

// The tile at (top, left) of `image`. It is copied to `buffer` only if it crosses an edge.
PaddedTile get_padded_tile(const Raster<Rgba>& image, int top, int left, TileBuffer& buffer) {
  if (top > 0 && left > 0 && top + tile_size < image.height() && left + tile_size < image.width()) {
    return {&image(top, left), image.width()};
  }
  const auto read_row = [&](int y, int begin, int end, Rgba* out) {
    std::copy(image.row(y) + begin, image.row(y) + end, out);
  };
  read_padded_tile(image.size(), top, left, read_row, buffer);
  return as_padded_tile(buffer);
}

Raster<std::uint8_t> classify_tiles(Raster<Rgba>& layer, int thread_count) {
  Raster<std::uint8_t> classes(
      {divide_up(layer.height(), tile_size), divide_up(layer.width(), tile_size)});
  const auto classify_tile = alpha_kernels().classify_tile;
  parallel_for(classes.height(), choose_thread_count(cost::pass * layer.count(), thread_count),
               [&](int row, int) {
                 for (int column = 0; column < classes.width(); ++column) {
                   classes(row, column) = static_cast<std::uint8_t>(
                       classify_tile(get_layer_tile(layer, row * tile_size, column * tile_size)));
                 }
               });
  return classes;
}

// The union of the classes of the tiles that a tile at pixel (top, left) overlaps.
int merge_overlapped_classes(const Raster<std::uint8_t>& classes, int top, int left) {
  int merged = 0;
  for (const int y : {top, top + tile_size - 1}) {
    for (const int x : {left, left + tile_size - 1}) {
      merged |= classes(std::clamp(y / tile_size, 0, classes.height() - 1),
                        std::clamp(x / tile_size, 0, classes.width() - 1));
    }
  }
  return merged;
}

// Predictive diamond search. The candidates are the flow at the tile, zero, and the flow on each
// side of the tile.
void match_tile(const Raster<Rgba>& previous, const FlowSampler& flow, BoundaryTile& tile) {
  constexpr Offset directions[] = {{0, 1}, {0, -1}, {1, 0}, {-1, 0}};
  TileBuffer buffer;
  const auto compute_cost = [&, compute_sad = alpha_kernels().compute_sad](Offset offset) {
    return compute_sad(
        as_padded_tile(tile.frame_pixels),
        get_padded_tile(previous, tile.top + offset.dy, tile.left + offset.dx, buffer));
  };
  Offset best = flow.get_offset(tile.top, tile.left);
  tile.sad = compute_cost(best);
  const auto try_offset = [&](Offset offset) {
    if (offset == best || tile.sad == 0) return;
    if (const int sad = compute_cost(offset); sad < max_cost_ratio * tile.sad) {
      best = offset;
      tile.sad = sad;
    }
  };
  try_offset({});
  const int longer_side = std::max(previous.height(), previous.width());
  const int radius = static_cast<int>(flow_blur_radius * longer_side);
  for (const auto [dy, dx] : directions) {
    try_offset(flow.get_offset(tile.top + radius * dy, tile.left + radius * dx));
  }
  for (int step = std::max(1, static_cast<int>(flow_precision * longer_side)); step > 0;
       step /= 2) {
    for (int move = 0; move < max_moves_per_step; ++move) {
      const Offset center = best;
      for (const auto [dy, dx] : directions)
        try_offset({center.dy + step * dy, center.dx + step * dx});
      if (best == center) break;
    }
  }
  tile.dy = best.dy;
  tile.dx = best.dx;
}

float estimate_color_tolerance(const std::vector<BoundaryTile>& tiles) {
  std::vector<int> costs;
  for (const BoundaryTile& tile : tiles) costs.push_back(tile.sad);
  const auto quartile = costs.begin() + costs.size() / 4;
  std::ranges::nth_element(costs, quartile);
  const float noise_level = *quartile / (3.f * tile_size * tile_size);
  return min_tolerance + noise_factor * std::min(noise_level, max_noise_level);
}

template <class Task>
void for_each_tile(std::vector<BoundaryTile>& tiles, int thread_count, Task task) {
  parallel_for_chunks(tiles.size(), tiles_per_task,
                      choose_thread_count(nanoseconds_per_tile * tiles.size(), thread_count),
                      [&](std::int64_t begin, std::int64_t end) {
                        std::for_each(tiles.begin() + begin, tiles.begin() + end, task);
                      });
}

}  // namespace

AlphaFilter::AlphaFilter(const ImageReader& frame, Raster<Rgba> layer, const AlphaHistory& previous,
                         const std::optional<FlowWarp>& warp, int thread_count) {
  current_.tile_classes = classify_tiles(layer, thread_count);
  current_.pixels = std::move(layer);
  std::optional<FlowSampler> flow;
  if (warp && !previous.pixels.empty()) flow.emplace(*warp, frame.size());

  std::vector<Offset> origins;
  for (int top = 0; top < frame.size().height; top += tile_size) {
    for (int left = 0; left < frame.size().width; left += tile_size) {
      int tile_class = current_.tile_classes(top / tile_size, left / tile_size);
      if (flow) {
        const auto [dy, dx] = flow->get_offset(top, left);
        tile_class |= merge_overlapped_classes(previous.tile_classes, top + dy, left + dx);
      }
      if (tile_class == boundary_class) origins.push_back({top, left});
    }
  }
  tiles_.resize(origins.size());
  const auto read_row = [&](int y, int begin, int end, Rgba* out) {
    frame.read_bytes(y, begin, end, 4, &out->r);
  };
  for_each_tile(tiles_, thread_count, [&](BoundaryTile& tile) {
    const auto [top, left] = origins[&tile - tiles_.data()];
    tile.top = top;
    tile.left = left;
    read_padded_tile(frame.size(), top, left, read_row, tile.frame_pixels);
    if (flow) match_tile(previous.pixels, *flow, tile);
  });
  if (!flow || tiles_.empty()) return;

  const float tolerance = estimate_color_tolerance(tiles_);
  for_each_tile(tiles_, thread_count, [&](const BoundaryTile& tile) {
    const int top = tile.top, left = tile.left, bottom = top + tile_size, right = left + tile_size;
    const TileWeights weights{{{flow->get_weight(top, left), flow->get_weight(top, right)},
                               {flow->get_weight(bottom, left), flow->get_weight(bottom, right)}},
                              tolerance};
    const LayerTile out = get_layer_tile(current_.pixels, top, left);
    TileBuffer buffer;
    alpha_kernels().blend_alpha(
        as_padded_tile(tile.frame_pixels),
        get_padded_tile(previous.pixels, top + tile.dy, left + tile.dx, buffer), weights, out);
    current_.tile_classes(top / tile_size, left / tile_size) =
        static_cast<std::uint8_t>(alpha_kernels().classify_tile(out));
  });
}

// The matte replaced the colors of mixed pixels, and block matching needs the frame's own.
AlphaHistory AlphaFilter::release_history() noexcept {
  for (const BoundaryTile& tile : tiles_) {
    const LayerTile out = get_layer_tile(current_.pixels, tile.top, tile.left);
    alpha_kernels().copy_colors(as_padded_tile(tile.frame_pixels), out);
  }
  return std::move(current_);
}

}  // namespace popout::detail::video
