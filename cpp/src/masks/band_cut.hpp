// One minimum cut of the pixels in a band around the boundary.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "masks/labels.hpp"

namespace popout::detail {

// Passes over a full-size image run in parallel, in strips of this many rows.
constexpr int strip_rows = 256;

// Pixels with a lower alpha are background.
constexpr int min_visible_alpha = 128;

struct PixelCoordinate {
  int y, x;
};

// The first four precede the pixel in row-major order. Offset d is the reverse of offset d ^ 4.
constexpr PixelCoordinate neighbor_offsets[8] = {{0, -1}, {-1, -1}, {-1, 0}, {-1, 1},
                                                 {0, 1},  {1, 1},   {1, 0},  {1, -1}};

// Returns the unknown pixels of rows [top, bottom) in row-major order.
std::vector<PixelCoordinate> find_unknown_pixels(MaskView labels, int top, int bottom);

// Prefetches a pixel well after positions[index], and the pixel below it, since the hardware
// prefetcher cannot follow a band. GCC drops the call as having no effect unless it is inlined
// early.
[[gnu::always_inline]] inline void prefetch(const Raster<Rgba>& image,
                                            const std::vector<PixelCoordinate>& positions,
                                            std::size_t index) {
  constexpr std::size_t prefetch_distance = 64;
  const PixelCoordinate upcoming =
      positions[std::min(index + prefetch_distance, positions.size() - 1)];
  __builtin_prefetch(&image(upcoming.y, upcoming.x));
  __builtin_prefetch(&image(std::min(upcoming.y + 1, image.height() - 1), upcoming.x));
}

// Sets `unknown_bit` within `radius` pixels (Chebyshev distance) of the boundary.
void mark_boundary_unknown(MaskView labels, int radius, int thread_count = 1);

struct Energy {
  // The energy that pixel (y, x) saves by being foreground.
  std::function<float(int, int)> terminal_capacity;
  // The cost of separating two adjacent pixels of equal color. It falls as their colors differ.
  float smoothness;
  // Added to the image's mean squared color distance, so that noise in a flat image is no edge.
  float contrast_floor = 1;
};

// Replaces every unknown label with 0 or 1, minimizing `energy`.
void cut_band(const Raster<Rgba>& image, const Energy& energy, MaskView labels, int thread_count);

}  // namespace popout::detail
