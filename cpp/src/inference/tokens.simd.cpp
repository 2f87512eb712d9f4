#include "inference/simd_integers.hpp"
#include "inference/transformer_kernels.hpp"

namespace popout::detail::nn {
namespace {

// Folds combine(accumulator, channel's vector) over all channels, in four independent chains that
// hide its latency, and merges those with `merge`.
template <class Combine, class Merge>
POPOUT_INLINE Vec reduce_channels(const float* input, int channel_count, Vec initial,
                                  Combine combine, Merge merge) {
  Vec chains[4] = {initial, initial, initial, initial};
  for (Index c = 0; c < channel_count; c += 4) {
    POPOUT_UNROLL for (int i = 0; i < 4; ++i) {
      chains[i] = combine(chains[i], load(input + (c + i) * lanes));
    }
  }
  return merge(merge(chains[0], chains[1]), merge(chains[2], chains[3]));
}

void apply_layer_norm(const LayerNorm& layer, const float* input, int channel_count,
                      float* output) {
  const auto add = [](Vec a, Vec b) { return a + b; };
  const float inverse_count = 1.f / static_cast<float>(channel_count);
  const Vec mean = reduce_channels(input, channel_count, Vec{}, add, add) * inverse_count;
  const auto add_squared_deviation = [=](Vec total, Vec v) {
    return total + (v - mean) * (v - mean);
  };
  const Vec variance =
      reduce_channels(input, channel_count, Vec{}, add_squared_deviation, add) * inverse_count;
  const Vec scale = 1 / sqrt(variance + layer_norm_epsilon);
  const float *weight = layer.weight, *bias = layer.bias;
  for (Index c = 0; c < channel_count; ++c) {
    const Vec normalized = (load(input + c * lanes) - mean) * scale;
    store(output + c * lanes, weight ? normalized * weight[c] + bias[c] : normalized);
  }
}

// gelu(x) = max(x, 0) − |x|·Φ(−|x|), where Φ(−t) is the eighth power of a minimax polynomial.
void apply_gelu(float* values, int channel_count) {
#pragma GCC unroll 4
  for (Index c = 0; c < channel_count; ++c) {
    const Vec x = load(values + c * lanes), t = min(abs(x), splat(4.5f));
    Vec tail = 0.91621219f + t * (-0.0866518f + t * (-0.040561915f + t * 0.0053492797f));
    POPOUT_UNROLL for (int i = 0; i < 3; ++i) tail *= tail;
    store(values + c * lanes, relu(x) - t * tail);
  }
}

void quantize(const float* input, int channel_count, float* quantized) {
  Vec minima[2] = {load(input), load(input)}, maxima[2] = {load(input), load(input)};
  for (Index c = 0; c < channel_count; c += 2) {
    POPOUT_UNROLL for (int i = 0; i < 2; ++i) {
      minima[i] = min(load(input + (c + i) * lanes), minima[i]);
      maxima[i] = max(load(input + (c + i) * lanes), maxima[i]);
    }
  }
  const Vec offset = min(minima[0], minima[1]);
  const Vec range = max(max(maxima[0], maxima[1]) - offset, splat(1e-20f));
  const Vec inverse_scale = 255 / range;
  store(quantized, range * (1 / 255.f));
  store(quantized + lanes, offset);
  for (Index c = 0; c < channel_count; c += 4) {
    const auto round_channel = [&](int i) {
      return round_to_low_bits((load(input + (c + i) * lanes) - offset) * inverse_scale);
    };
    // Bits 8 to 21 are zero, and the shifts by 16 and 24 drop the higher ones.
    const UnsignedInts low_bytes = (round_channel(0) | round_channel(1) << 8) & 0xffff;
    store(quantized + (quantized_header_vector_count + c / 4) * lanes,
          Vec(low_bytes | round_channel(2) << 16 | round_channel(3) << 24));
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(TokenKernels, token_kernels, .apply_layer_norm = apply_layer_norm,
                      .apply_gelu = apply_gelu, .quantize = quantize);

}  // namespace popout::detail::nn
