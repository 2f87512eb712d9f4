#include "compositing/blend_kernels.hpp"

#include "image/simd_rgba.hpp"

namespace popout::detail {
namespace {

using Words = std::uint16_t __attribute__((vector_size(4 * lanes)));
using PixelPairs = std::uint64_t __attribute__((vector_size(4 * lanes)));

constexpr std::uint32_t opaque_bits = 0xff000000;
// Far below an alpha of 1/255, so that it matters only where no weighted pixel is in range.
constexpr float weight_epsilon = 1e-6f;

// Returns combine(a, b) for each channel, computed in 16 bits.
template <class Combine>
POPOUT_INLINE Pixels combine_channels(Pixels a, Pixels b, Combine combine) {
  return Pixels(combine(Words(a) & 255, Words(b) & 255) | combine(Words(a) >> 8, Words(b) >> 8)
                                                              << 8);
}

POPOUT_INLINE Pixels load(InterpolatedRow row, Index index, Index count) {
  const Words weight = Words{} + static_cast<std::uint16_t>(row.lower_weight);
  return combine_channels(load(row.upper + index, count), load(row.lower + index, count),
                          [&](Words upper, Words lower) {
                            return ((upper << 8) + (lower - upper) * weight + 128) >> 8;
                          });
}

// The colors of `above` over those of `below`, rounded to nearest. The result's alpha is unused.
POPOUT_INLINE Pixels blend_colors(Pixels above, Pixels below) {
  const Words alpha = Words(above >> 24 | above >> 24 << 16);
  return combine_channels(above, below, [&](Words top, Words bottom) {
    const Words sum = top * alpha + bottom * (255 - alpha) + 128;
    return (sum + (sum >> 8)) >> 8;
  });
}

// Writes 3 × lanes bytes, and overwrites the 2 bytes after them.
POPOUT_INLINE void store_rgb(std::uint8_t* out, Pixels pixels) {
  const PixelPairs pairs = PixelPairs(pixels);
  const PixelPairs packed = (pairs & 0xffffff) | (pairs >> 32 << 24);
  POPOUT_UNROLL for (int i = 0; i < lanes / 2; ++i) {
    const std::uint64_t bytes = packed[i];
    __builtin_memcpy(out + 6 * i, &bytes, sizeof bytes);
  }
}

void accumulate_weighted(const Rgba* pixels, BlurSource source, float scale, float* sums,
                         Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Pixels values = load(pixels + i, remaining_count);
    const Vec alpha = extract_channel(values, 3) * (1 / 255.f);
    const Vec coverage = source == BlurSource::foreground ? alpha : alpha == 0 ? splat(1) : Vec{};
    const Vec weight = scale * max(coverage, splat(weight_epsilon));
    POPOUT_UNROLL for (int c = 0; c < 4; ++c) {
      float* total = sums + c * count + i;
      const Vec term = c < 3 ? weight * extract_channel(values, c) : weight;
      store(total, load(total, remaining_count) + term, remaining_count);
    }
  });
}

void pack_channels(const float* const* rows, Rgba* out, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    Pixels pixels{};
    POPOUT_UNROLL for (int c = 0; c < 4; ++c) {
      pixels += pack_channel(load(rows[c] + i, remaining_count), c);
    }
    store(out + i, pixels, remaining_count);
  });
}

void blend_over_opaque(const Rgba* layer, InterpolatedRow background, int channel_count,
                       std::uint8_t* out, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Pixels pixels =
        blend_colors(load(layer + i, remaining_count), load(background, i, remaining_count));
    if (channel_count == 4) {
      store(reinterpret_cast<Rgba*>(out) + i, pixels | opaque_bits, remaining_count);
    } else if (i + lanes < count) {
      store_rgb(out + 3 * i, pixels);
    } else {
      std::uint8_t bytes[4 * lanes];
      store_rgb(bytes, pixels);
      __builtin_memcpy(out + 3 * i, bytes, 3 * remaining_count);
    }
  });
}

void blend_over_transparent(Rgba* layer, InterpolatedRow below, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Pixels top = load(layer + i, remaining_count), bottom = load(below, i, remaining_count);
    const Vec top_alpha = extract_channel(top, 3);
    const Vec alpha = top_alpha + extract_channel(bottom, 3) * (1 - top_alpha * (1 / 255.f));
    const Vec top_weight = top_alpha / max(alpha, splat(1));
    Pixels pixels = pack_channel(alpha, 3);
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
      pixels += pack_channel(extract_channel(bottom, c) + top_weight * (extract_channel(top, c) -
                                                                        extract_channel(bottom, c)),
                             c);
    }
    store(layer + i, pixels, remaining_count);
  });
}

void feather(Rgba* layer, InterpolatedRow blurred, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Pixels soft = load(blurred, i, remaining_count);
    const Pixels colors = blend_colors(load(layer + i, remaining_count), soft);
    store(layer + i, (colors & ~opaque_bits) | (soft & opaque_bits), remaining_count);
  });
}

void clear_transparent(const Rgba* layer, Rgba* out, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Pixels pixels = load(layer + i, remaining_count);
    store(out + i, pixels >> 24 == 0 ? Pixels{} : pixels, remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(BlendKernels, blend_kernels, .accumulate_weighted = accumulate_weighted,
                      .pack_channels = pack_channels, .blend_over_opaque = blend_over_opaque,
                      .blend_over_transparent = blend_over_transparent, .feather = feather,
                      .clear_transparent = clear_transparent);

}  // namespace popout::detail
