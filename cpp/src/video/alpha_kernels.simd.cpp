#include "video/alpha_kernels.hpp"

#include "image/simd_rgba.hpp"

namespace popout::detail::video {
namespace {

constexpr std::uint32_t color_mask = 0x00ffffff;

// For each pixel, the sum of the absolute differences of red, green and blue.
POPOUT_INLINE Ints compute_difference(const Rgba* a, const Rgba* b, Index count) {
  using Bytes = std::uint8_t __attribute__((vector_size(4 * lanes)));
  const Bytes first = Bytes(load(a, count)), second = Bytes(load(b, count));
  const Pixels difference = Pixels(max(first, second) - min(first, second));
  return Ints((difference & 255) + (difference >> 8 & 255) + (difference >> 16 & 255));
}

int classify_tile(LayerTile tile) {
  Pixels zero_bits{}, one_bits{};
  for_each_vector(tile.column_count, [&](Index x, Index remaining_count) {
    Pixels common_bits = ~Pixels{};
    for (Index y = 0; y < tile.row_count; ++y) {
      const Pixels pixels = load(tile.pixels + y * tile.stride + x, remaining_count);
      common_bits &= pixels;
      one_bits |= pixels;
    }
    zero_bits |= ~common_bits & Pixels(lane_index < static_cast<int>(remaining_count));
  });
  return (sum(to_float(Ints(zero_bits >> 24))) > 0 ? has_background_bit : 0) |
         (sum(to_float(Ints(one_bits >> 24))) > 0 ? has_foreground_bit : 0);
}

int compute_sad(PaddedTile a, PaddedTile b) {
  Ints total{};
  for (Index y = 0; y < tile_size; ++y) {
    POPOUT_UNROLL for (Index x = 0; x < tile_size; x += lanes) {
      total += compute_difference(a.pixels + y * a.stride + x, b.pixels + y * b.stride + x, lanes);
    }
  }
  return static_cast<int>(sum(to_float(total)));
}

void blend_alpha(PaddedTile current, PaddedTile previous, const TileWeights& weights,
                 LayerTile layer) {
  const float slope = 1 / (27 * weights.tolerance);  // a window has 9 pixels of 3 channels
  for_each_vector(layer.column_count, [&](Index x, Index remaining_count) {
    const auto sum_row = [&](Index y) {
      const Rgba* a = current.pixels + y * current.stride + x;
      const Rgba* b = previous.pixels + y * previous.stride + x;
      return compute_difference(a - 1, b - 1, lanes) + compute_difference(a, b, lanes) +
             compute_difference(a + 1, b + 1, lanes);
    };
    const Vec x_fraction = (to_float(lane_index + static_cast<int>(x)) + 0.5f) * (1.f / tile_size);
    const auto& [upper, lower] = weights.corners;
    const Vec top_weight = upper[0] + x_fraction * (upper[1] - upper[0]);
    const Vec bottom_weight = lower[0] + x_fraction * (lower[1] - lower[0]);

    Ints above = sum_row(-1), center = sum_row(0);
    for (Index y = 0; y < layer.row_count; ++y) {
      const Ints below = sum_row(y + 1);
      const Vec similarity =
          min(max(2 - slope * to_float(above + center + below), Vec{}), splat(1));
      const Vec weight =
          similarity * (top_weight + (y + 0.5f) / tile_size * (bottom_weight - top_weight));
      Rgba* out = layer.pixels + y * layer.stride + x;
      const Pixels pixels = load(out, remaining_count);
      const Ints alpha = Ints(pixels >> 24);
      const Ints previous_alpha =
          Ints(load(previous.pixels + y * previous.stride + x, lanes) >> 24);
      const Ints max_alpha = Ints(load(current.pixels + y * current.stride + x, lanes) >> 24);
      const Ints blended =
          min(alpha + to_int(weight * to_float(previous_alpha - alpha)), max_alpha);
      store(out, (pixels & color_mask) | Pixels(blended) << 24, remaining_count);
      above = center;
      center = below;
    }
  });
}

void copy_colors(PaddedTile source, LayerTile layer) {
  for_each_vector(layer.column_count, [&](Index x, Index remaining_count) {
    for (Index y = 0; y < layer.row_count; ++y) {
      Rgba* out = layer.pixels + y * layer.stride + x;
      const Pixels colors = load(source.pixels + y * source.stride + x, lanes) & color_mask;
      store(out, colors | (load(out, remaining_count) & ~color_mask), remaining_count);
    }
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(AlphaKernels, alpha_kernels, .classify_tile = classify_tile,
                      .compute_sad = compute_sad, .blend_alpha = blend_alpha,
                      .copy_colors = copy_colors);

}  // namespace popout::detail::video
