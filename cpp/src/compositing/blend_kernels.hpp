// Vector loops of compositing, each over one row of straight-alpha pixels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "popout/regions.hpp"
#include "runtime/dispatch.hpp"

namespace popout::detail {

// A row that is interpolated between two stored rows.
struct InterpolatedRow {
  static constexpr int max_weight = 256;

  const Rgba *upper, *lower;
  int lower_weight;
};

// The pixels that a blur averages: those with alpha 0, or all in proportion to their alpha.
enum class BlurSource { background, foreground };

struct BlendKernels {
  using Count = std::ptrdiff_t;
  // Adds scale × weight × (red, green, blue, 1) to four consecutive arrays of `count` floats. No
  // weight is exactly 0, so the weighted mean color is defined everywhere.
  void (*accumulate_weighted)(const Rgba* pixels, BlurSource source, float scale, float* sums,
                              Count count);
  // Packs four rows of floats in [0, 255].
  void (*pack_channels)(const float* const* rows, Rgba* out, Count count);
  // Blends `layer` over an opaque row, as `channel_count` = 3 or 4 bytes per pixel. With 4, `out`
  // may be `layer`.
  void (*blend_over_opaque)(const Rgba* layer, InterpolatedRow background, int channel_count,
                            std::uint8_t* out, Count count);
  // Blends `layer` over a row that has its own alpha, in place.
  void (*blend_over_transparent)(Rgba* layer, InterpolatedRow below, Count count);
  // Takes the alpha of `blurred`, and its color to the extent that `layer` was transparent.
  void (*feather)(Rgba* layer, InterpolatedRow blurred, Count count);
  // Copies `layer`, with black for pixels whose alpha is 0. `out` may be `layer`.
  void (*clear_transparent)(const Rgba* layer, Rgba* out, Count count);
};

POPOUT_DECLARE_KERNELS(BlendKernels, blend_kernels)

}  // namespace popout::detail
