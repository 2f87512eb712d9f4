// Self-attention with int16 products, which have twice the throughput of float32.
//
// Queries and keys are stored as [head][group][channel pair][lane], and values as
// [head][channel tile][group][channel][lane]. Both matrix products then read their broadcast
// operand sequentially.
#include "inference/simd_integers.hpp"
#include "inference/transformer_kernels.hpp"

namespace popout::detail::nn {
namespace {

// Of keys, or of value channels. It divides both `lanes` and head_size.
constexpr int tile_row_count = lanes == 16 ? 8 : 4;
// head_size × max_key_magnitude² fits in int32.
constexpr float max_key_magnitude = 5792;
// The attention weights of a query sum to about this, so their product with values fits in int32.
constexpr float max_int16 = 32767;

// The index of the first scale of a head's token group. Its values start at head_size times that.
POPOUT_INLINE Index get_group_offset(const AttentionInputs& inputs, int head, int group) {
  return (Index{head} * count_groups(inputs.token_count) + group) * lanes;
}

// Stores the scale that maps each token's largest magnitude in `channels` to `max_magnitude`, and
// returns its inverse.
POPOUT_INLINE Vec choose_scale(const float* channels, float max_magnitude, float* scale) {
  Vec maxima[4] = {splat(1e-10f)};
  for (int c = 0; c < head_size; c += 4) {
    POPOUT_UNROLL for (int i = 0; i < 4; ++i) {
      maxima[i] = max(abs(load(channels + (c + i) * lanes)), maxima[i]);
    }
  }
  const Vec maximum = max(max(maxima[0], maxima[1]), max(maxima[2], maxima[3]));
  store(scale, maximum * (1 / max_magnitude));
  return max_magnitude / maximum;
}

void quantize_channel_pairs(const float* channels, QuantizedHeads output, Index offset) {
  const Vec inverse_scale = choose_scale(channels, max_key_magnitude, output.scales + offset);
  for (int c = 0; c < head_size; c += 2) {
    const Vec pairs = pack_int16_pairs(load(channels + c * lanes) * inverse_scale,
                                       load(channels + (c + 1) * lanes) * inverse_scale);
    __builtin_memcpy(output.values + offset * head_size + c * lanes, &pairs, sizeof pairs);
  }
}

void quantize_qkv(const float* qkv, int group, const AttentionInputs& inputs) {
  using NarrowShorts = std::uint16_t __attribute__((vector_size(2 * lanes)));
  const Index part_stride = Index{inputs.head_count} * head_size * lanes;
  const Index padded_token_count = count_groups(inputs.token_count) * lanes;
  for (int head = 0; head < inputs.head_count; ++head) {
    const float* queries = qkv + head * head_size * lanes;
    const float* values = queries + 2 * part_stride;
    const Index offset = get_group_offset(inputs, head, group);
    quantize_channel_pairs(queries, inputs.queries, offset);
    quantize_channel_pairs(queries + part_stride, inputs.keys, offset);
    const Vec inverse_scale = choose_scale(values, max_int16, inputs.values.scales + offset);
    for (int first = 0; first < head_size; first += tile_row_count) {
      std::int16_t* tile = inputs.values.values + (head * head_size + first) * padded_token_count +
                           group * tile_row_count * lanes;
      POPOUT_UNROLL for (int r = 0; r < tile_row_count; ++r) {
        const NarrowShorts narrowed = __builtin_convertvector(
            round_to_low_bits(load(values + (first + r) * lanes) * inverse_scale), NarrowShorts);
        __builtin_memcpy(tile + r * lanes, &narrowed, sizeof narrowed);
      }
    }
  }
}

template <bool UseVnni, int GroupCount>
struct ProductTile {
  Ints sums[tile_row_count][GroupCount] = {};

  // Adds the products of `PairCount` vectors of each group with a broadcast pair from each row. The
  // strides are in int16 values.
  template <int PairCount, int RowStride, int PairStride>
  POPOUT_INLINE void accumulate(const std::int16_t* vectors, Index group_stride,
                                const std::int16_t* rows) {
    // Unrolled, GCC would reassociate the sums and spill them.
#pragma GCC unroll 1
    for (int pair = 0; pair < PairCount; ++pair) {
      Ints vector[GroupCount];
      POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
        vector[g] = load_ints(vectors + g * group_stride + 2 * pair * lanes);
        keep_in_register(vector[g]);
      }
      POPOUT_UNROLL for (int r = 0; r < tile_row_count; ++r) {
        const Ints row = broadcast_word(rows + r * RowStride + pair * PairStride);
        POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
          accumulate_int16_pairs<UseVnni>(sums[r][g], vector[g], row);
        }
      }
    }
  }
};

// Returns 2^x for x ≤ 0, with a relative error of 1e-4.
POPOUT_INLINE Vec approximate_exp2(Vec x) {
  x = max(x, splat(-60));
  const UnsignedInts exponent = round_to_low_bits(x);
  const Vec f = x - (Vec(exponent) - 0x1.8p23f);
  const Vec power = 0.99992859f + f * (0.69327665f + f * (0.24261005f + f * 0.05508954f));
  return Vec(UnsignedInts(power) + (exponent << 23));
}

// Replaces the `scores` of one query group by int16 pairs of attention weights: their softmax times
// `value_scales`, and zeros for padding. Returns the scale of those weights.
Vec apply_softmax(float* scores, int key_count, Vec query_scale, const float* value_scales) {
  constexpr float log2_e_over_sqrt_head_size = 1.44269504f / 8;
  static_assert(head_size == 8 * 8);
  const int padded_count = count_groups(key_count) * lanes;
  // A duplicate of the first score leaves the maximum unchanged.
  for (int key = key_count; key < padded_count; ++key) store(scores + key * lanes, load(scores));
  Vec maxima[4] = {load(scores), load(scores), load(scores), load(scores)};
  for (int key = 0; key < padded_count; key += 4) {
    POPOUT_UNROLL for (int i = 0; i < 4; ++i) {
      maxima[i] = max(load(scores + (key + i) * lanes), maxima[i]);
    }
  }
  const Vec factor = query_scale * log2_e_over_sqrt_head_size;
  const Vec maximum = max(max(maxima[0], maxima[1]), max(maxima[2], maxima[3]));
  Vec exponential_sum{}, weight_sum{};
  for (int key = 0; key < key_count; ++key) {
    const Vec exponential = approximate_exp2((load(scores + key * lanes) - maximum) * factor);
    const Vec weight = exponential * value_scales[key];
    store(scores + key * lanes, weight);
    exponential_sum += exponential;
    weight_sum += weight;
  }
  for (int key = key_count; key < padded_count; ++key) store(scores + key * lanes, Vec{});
  const Vec inverse_scale = max_int16 / weight_sum;
  for (int pair = 0; pair < padded_count / 2; ++pair) {
    store(scores + pair * lanes,
          pack_int16_pairs(load(scores + 2 * pair * lanes) * inverse_scale,
                           load(scores + (2 * pair + 1) * lanes) * inverse_scale));
  }
  return 1 / (inverse_scale * exponential_sum);
}

template <bool UseVnni, int GroupCount>
void attend_head(const AttentionInputs& inputs, int head, int first_group, float* scores,
                 float* output) {
  const int key_count = inputs.token_count, key_group_count = count_groups(key_count);
  const Index padded_count = key_group_count * lanes, score_stride = padded_count * lanes;
  const Index head_offset = get_group_offset(inputs, head, 0);
  const Index query_offset = get_group_offset(inputs, head, first_group);
  const std::int16_t* queries = inputs.queries.values + query_offset * head_size;
  const std::int16_t* keys = inputs.keys.values + head_offset * head_size;
  const std::int16_t* values = inputs.values.values + head_offset * head_size;
  const float* key_scales = inputs.keys.scales + head_offset;

  for (Index key = 0; key < key_count; key += tile_row_count) {
    prefetch<tile_row_count * head_size>(keys + (key + 2 * lanes) * head_size);
    ProductTile<UseVnni, GroupCount> tile;
    tile.template accumulate<head_size / 2, 2, 2 * lanes>(
        queries, head_size * lanes, keys + key / lanes * lanes * head_size + key % lanes * 2);
    POPOUT_UNROLL for (int r = 0; r < tile_row_count; ++r) {
      POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
        store(scores + g * score_stride + (key + r) * lanes,
              to_float(tile.sums[r][g]) * key_scales[key + r]);
      }
    }
  }

  Vec output_scales[GroupCount];
  for (int g = 0; g < GroupCount; ++g) {
    output_scales[g] = apply_softmax(scores + g * score_stride, key_count,
                                     load(inputs.queries.scales + query_offset + g * lanes),
                                     inputs.values.scales + head_offset);
  }

  const auto* weights = reinterpret_cast<const std::int16_t*>(scores);
  const Index output_stride = Index{inputs.head_count} * head_size * lanes;
  for (int channel = 0; channel < head_size; channel += tile_row_count) {
    ProductTile<UseVnni, GroupCount> tile;
    for (Index group = 0; group < key_group_count; ++group) {
      const std::int16_t* rows = values + channel * padded_count + group * tile_row_count * lanes;
      prefetch<tile_row_count * lanes>(rows + 1024);
      tile.template accumulate<lanes / 2, lanes, 2>(weights + group * lanes * lanes,
                                                    2 * score_stride, rows);
    }
    POPOUT_UNROLL for (int r = 0; r < tile_row_count; ++r) {
      POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
        store(output + g * output_stride + (head * head_size + channel + r) * lanes,
              to_float(tile.sums[r][g]) * output_scales[g]);
      }
    }
  }
}

template <bool UseVnni>
void attend(const AttentionInputs& inputs, int first_group, int group_count, float* scratch,
            float* output) {
  static_assert(max_tile_group_count == 2);
  const auto attend_groups = group_count == 1 ? attend_head<UseVnni, 1> : attend_head<UseVnni, 2>;
  for (int head = 0; head < inputs.head_count; ++head) {
    attend_groups(inputs, head, first_group, scratch, output);
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(SelfAttentionKernels, self_attention_kernels, .quantize_qkv = quantize_qkv,
                      .attend = attend<false>, .attend_vnni = attend<can_use_vnni>);

}  // namespace popout::detail::nn
