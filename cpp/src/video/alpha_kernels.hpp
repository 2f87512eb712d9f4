// Vector kernels of the alpha filter. Each works on one square tile.
#pragma once

#include <cstddef>

#include "popout/regions.hpp"
#include "runtime/dispatch.hpp"

namespace popout::detail::video {

inline constexpr int tile_size = 16;
// With an apron of one pixel on each side.
inline constexpr int padded_tile_size = tile_size + 2;

// The bits of a tile's class: it has an alpha below 255, and it has an alpha above 0.
inline constexpr int has_background_bit = 1, has_foreground_bit = 2;
inline constexpr int boundary_class = has_background_bit | has_foreground_bit;

// A tile whose apron is readable. `pixels` addresses pixel (0, 0), and `stride` is in pixels.
struct PaddedTile {
  const Rgba* pixels;
  std::ptrdiff_t stride;
};

// A tile of the layer, clipped to the frame.
struct LayerTile {
  Rgba* pixels;
  std::ptrdiff_t stride;
  int row_count, column_count;
};

struct TileWeights {
  float corners[2][2];  // the history weight in [0, 1), interpolated bilinearly over the tile
  // The weight falls to 0 as the mean absolute color difference in a pixel's 3×3 window rises from
  // `tolerance` to twice that, in 8-bit levels.
  float tolerance;
};

struct AlphaKernels {
  int (*classify_tile)(LayerTile tile);
  // The sum of absolute differences of red, green and blue.
  int (*compute_sad)(PaddedTile a, PaddedTile b);
  // Moves the alpha of `layer` toward that of `previous`, up to the alpha of `current`. Rounding is
  // toward the alpha of `layer`, so that a static scene converges to it exactly.
  void (*blend_alpha)(PaddedTile current, PaddedTile previous, const TileWeights& weights,
                      LayerTile layer);
  // Copies red, green and blue from `source` to `layer`.
  void (*copy_colors)(PaddedTile source, LayerTile layer);
};

POPOUT_DECLARE_KERNELS(AlphaKernels, alpha_kernels)

}  // namespace popout::detail::video
