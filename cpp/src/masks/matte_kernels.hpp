// Vector loops of the matte, each over one square tile of the image.
#pragma once

#include <cstddef>
#include <cstdint>

#include "popout/regions.hpp"
#include "runtime/dispatch.hpp"

namespace popout::detail {

struct MatteTile {
  Rgba* pixels;
  const std::uint8_t* mask;
  // The foreground's fraction, in 255ths, of the square around each pixel. It is 0 or 255 only
  // where that square has one label.
  const std::uint8_t* coverage;
  // Like `coverage`, but over a larger square where the edge is soft. It bounds the mixed pixels.
  const std::uint8_t* wide_coverage;
  std::ptrdiff_t stride;
  int side_length;
  // The image's rows and columns from the tile's top left corner to its far edges.
  int remaining_rows, remaining_columns;
  bool invert;
};

// For the background, then the foreground: weighted sums of 1, red, green, blue and the squared
// norm.
struct ColorMoments {
  static constexpr int term_count = 5;
  float values[2][term_count];
};

struct MatteKernels {
  // Interior pixels outweigh those near the boundary, which count only in parts too thin for any.
  ColorMoments (*accumulate_moments)(const MatteTile& tile);
  // Writes each pixel's alpha and unmixed color. `neighborhood` points to the moments of the 3×3
  // tiles around this one, whose rows are `stride` apart.
  void (*unmix)(const MatteTile& tile, const ColorMoments* neighborhood, std::ptrdiff_t stride);
  void (*clear_alpha)(Rgba* pixels, std::ptrdiff_t count);
};

POPOUT_DECLARE_KERNELS(MatteKernels, matte_kernels)

}  // namespace popout::detail
