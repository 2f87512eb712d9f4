#include "image/byte_resample_kernels.hpp"

#include "image/simd_elements.hpp"
#include "image/simd_rgba.hpp"

namespace popout::detail {
namespace {

using ByteRows = Strided<const std::uint8_t>;

template <int Channels>
struct AlphaLane {
  static constexpr int at(int i) { return i | (Channels - 1); }
};

// Reads `Vectors` vectors of each row, of which the last may have only `remaining_count` samples.
template <int Channels, int Vectors>
POPOUT_INLINE void filter_block(ByteRows rows, const float* weights, int count, float* out,
                                Index remaining_count) {
  const IntensityNormalizer<Byte> reader({0, 255});
  Vec sums[Vectors] = {};
  for (int r = 0; r < count; ++r, rows.data += rows.stride) {
    POPOUT_UNROLL for (int v = 0; v < Vectors; ++v) {
      const std::uint8_t* bytes = rows.data + v * lanes;
      std::uint8_t padded[lanes] = {};
      if (remaining_count < lanes) {
        __builtin_memcpy(padded, bytes, remaining_count);
        bytes = padded;
      }
      Vec samples = reader.read_vector(bytes);
      if constexpr (Channels % 2 == 0) {
        const Vec alpha = shuffle<AlphaLane<Channels>>(samples, samples);
        samples = lane_index % Channels == Channels - 1 ? samples : samples * alpha;
      }
      sums[v] += weights[r] * samples;
    }
  }
  POPOUT_UNROLL for (int v = 0; v < Vectors; ++v) store(out + v * lanes, sums[v]);
}

template <int Channels>
void filter_rows(ByteRows rows, const float* weights, int count, float* out, Index length) {
  constexpr int block_vectors = 8;
  Index x = 0;
  for (; x + block_vectors * lanes <= length; x += block_vectors * lanes) {
    filter_block<Channels, block_vectors>({rows.data + x, rows.stride}, weights, count, out + x,
                                          lanes);
  }
  for_each_vector(length - x, [&](Index i, Index remaining_count) {
    filter_block<Channels, 1>({rows.data + x + i, rows.stride}, weights, count, out + x + i,
                              remaining_count);
  });
}

void filter_vertical(ByteRows rows, const float* weights, int count, int channels, float* out,
                     Index length) {
  const auto filter = channels == 2   ? filter_rows<2>
                      : channels == 4 ? filter_rows<4>
                                      : filter_rows<1>;
  filter(rows, weights, count, out, length);
}

template <int Channels>
void filter_columns(const float* columns, const Tap* taps, int count, const float* weights,
                    float* out) {
  for (int x = 0; x < count; x += 4, out += Channels * lanes) {
    Pixels words[Channels] = {};
    POPOUT_UNROLL for (int i = 0; i < 4; ++i) {
      const Tap tap = taps[min(x + i, count - 1)];
      const float* in = columns + Index{tap.first} * Channels * lanes;
      Vec sums[Channels] = {};
      for (int t = 0; t < tap.count; ++t, in += Channels * lanes) {
        POPOUT_UNROLL for (int c = 0; c < Channels; ++c) {
          sums[c] += weights[tap.weights + t] * load(in + c * lanes);
        }
      }
      if constexpr (Channels % 2 == 0) {
        const Vec alpha = sums[Channels - 1];
        const Vec scale = alpha >= 0.5f ? 1 / alpha : Vec{};
        POPOUT_UNROLL for (int c = 0; c < Channels - 1; ++c) sums[c] *= scale;
      }
      POPOUT_UNROLL for (int c = 0; c < Channels; ++c) {
        const int byte_index = i * Channels + c;
        words[byte_index / 4] += pack_channel(sums[c], byte_index % 4);
      }
    }
    POPOUT_UNROLL for (int c = 0; c < Channels; ++c) store(out + c * lanes, Vec(words[c]));
  }
}

void filter_horizontal(const float* columns, const Tap* taps, int count, const float* weights,
                       int channels, float* out) {
  constexpr decltype(&filter_columns<1>) filters[] = {filter_columns<1>, filter_columns<2>,
                                                      filter_columns<3>, filter_columns<4>};
  filters[channels - 1](columns, taps, count, weights, out);
}

}  // namespace

POPOUT_DEFINE_KERNELS(ByteResampleKernels, byte_resample_kernels,
                      .filter_vertical = filter_vertical, .filter_horizontal = filter_horizontal);

}  // namespace popout::detail
