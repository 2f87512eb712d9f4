#include "image/byte_kernels.hpp"

#include "image/simd_rgba.hpp"

namespace popout::detail {
namespace {

void unpremultiply(const float* const* rows, Rgba* out, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Vec alpha = load(rows[3] + i, remaining_count);
    const Pixels opacity = pack_channel(255 * alpha, 3);
    Pixels pixels = opacity;
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) pixels +=
        pack_channel(load(rows[c] + i, remaining_count) * (255 / alpha), c);
    store(out + i, opacity == 0 ? opacity : pixels, remaining_count);
  });
}

template <int Odd>
struct Alternate {
  static constexpr int at(int i) { return 2 * i + Odd; }
};

void downsample_2x(const Rgba* upper, const Rgba* lower, Rgba* out, Index count) {
  // Two channels at a time are summed in the halves of a lane.
  constexpr std::uint32_t two_channels = 0x00ff00ff, rounding = 0x00020002;
  for_each_vector(count, [&](Index i, Index remaining_count) {
    Pixels even = Pixels{} + rounding, odd = even;
    const auto add = [&](Vec bits) {
      even += Pixels(bits) & two_channels;
      odd += Pixels(bits) >> 8 & two_channels;
    };
    const Rgba* rows[] = {upper + 2 * i, lower + 2 * i};
    POPOUT_UNROLL for (const Rgba* row : rows) {
      const Vec first = Vec(load(row, 2 * remaining_count));
      const Vec second =
          2 * remaining_count > lanes ? Vec(load(row + lanes, 2 * remaining_count - lanes)) : first;
      add(shuffle<Alternate<0>>(first, second));
      add(shuffle<Alternate<1>>(first, second));
    }
    store(out + i, (even >> 2 & two_channels) | (odd >> 2 & two_channels) << 8, remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(ByteKernels, byte_kernels, .unpremultiply = unpremultiply,
                      .downsample_2x = downsample_2x);

}  // namespace popout::detail
