#include "inference/simd_integers.hpp"
#include "inference/transformer_kernels.hpp"

namespace popout::detail::nn {
namespace {

// The inputs whose products fit the int16 accumulators: see `Linear`.
constexpr int block_length = 32;

// ARM's dot product takes two signed operands, so 128 is subtracted from each input.
#ifdef __ARM_FEATURE_DOTPROD
constexpr bool has_signed_dot_product = true;
#else
constexpr bool has_signed_dot_product = false;
#endif

// Adds the dot product of each lane's four input bytes and four weights to `sums`.
[[maybe_unused]] POPOUT_INLINE void accumulate_byte_quads([[maybe_unused]] Ints& sums,
                                                          [[maybe_unused]] Ints inputs,
                                                          [[maybe_unused]] Ints weights) {
#if defined(POPOUT_VNNI)
  asm(POPOUT_VNNI("vpdpbusd") : "+v"(sums) : "v"(inputs), "v"(weights));
#elif defined(__ARM_FEATURE_DOTPROD)
  sums = vdotq_s32(sums, int8x16_t(inputs) ^ vdupq_n_s8(-128), int8x16_t(weights));
#endif
}

// The int32 products of `RowCount` weight rows with `GroupCount` token groups.
template <bool UseDotProduct, int RowCount, int GroupCount>
struct ProductTile {
  Ints sums[RowCount][GroupCount];

  // Calls visit(row, group, inputs, weights) for the inputs k to k + 3.
  template <class Visit>
  POPOUT_INLINE static void for_each_product(const std::int8_t* weights, Index row_stride,
                                             const float* inputs, Index group_stride, int k,
                                             Visit visit) {
    Ints input[GroupCount];
    POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
      input[g] = load_ints(inputs + g * group_stride + k / 4 * lanes);
      keep_in_register(input[g]);
    }
    POPOUT_UNROLL for (int r = 0; r < RowCount; ++r) {
      const Ints weight = broadcast_word(weights + r * row_stride + k);
      POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) visit(r, g, input[g], weight);
    }
  }

  // Accumulates block_length inputs.
  POPOUT_INLINE void accumulate_block(const std::int8_t* weights, Index row_stride,
                                      const float* inputs, Index group_stride) {
    Shorts partial_sums[RowCount][GroupCount];
    POPOUT_UNROLL for (int k = 0; k < block_length; k += 4) {
      const auto accumulate = [&](int r, int g, Ints input,
                                  Ints weight) __attribute__((always_inline)) {
        if constexpr (UseDotProduct) {
          accumulate_byte_quads(sums[r][g], input, weight);
        } else {
          const Shorts products = multiply_byte_pairs(input, weight);
          partial_sums[r][g] = k == 0 ? products : partial_sums[r][g] + products;
          keep_in_register(partial_sums[r][g]);  // reassociating the chain would spill
        }
      };
      for_each_product(weights, row_stride, inputs, group_stride, k, accumulate);
    }
    if constexpr (!UseDotProduct) {
      // The int16 sums occupy the registers, so the int32 sums stay in memory.
      asm("" : "+m"(sums));
      POPOUT_UNROLL for (int r = 0; r < RowCount; ++r) {
        POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
          accumulate_int16_pairs(sums[r][g], Ints(partial_sums[r][g]), Ints(Shorts{} + 1));
        }
      }
      asm("" : "+m"(sums));
    }
  }
};

// Computes the output channels [begin, end), in tiles of `RowCount`.
template <bool UseDotProduct, int RowCount, int GroupCount>
[[gnu::noinline]] void multiply_rows(const Linear layer, const float* quantized, float* output,
                                     bool accumulate, Index begin, Index end) {
  const Index depth = layer.input_count;
  const Index input_stride = (quantized_header_vector_count + depth / 4) * lanes;
  const Index output_stride = Index{layer.output_count} * lanes;
  for (Index row = begin; row < end; row += RowCount) {
    const std::int8_t* weights = layer.weights + row * depth;
    const std::int8_t* next_weights = weights + RowCount * depth;
    const float* inputs = quantized + quantized_header_vector_count * lanes;
    ProductTile<UseDotProduct, RowCount, GroupCount> tile;
    POPOUT_UNROLL for (int i = 0; i < RowCount * GroupCount; ++i) {
      tile.sums[i / GroupCount][i % GroupCount] = Ints{};
    }
    for (Index k = 0; k < depth; k += block_length) {
      // The rows are too short for the hardware prefetcher, so each tile fetches the next one's.
      prefetch<RowCount * block_length>(next_weights + k * RowCount);
      tile.accumulate_block(weights + k, depth, inputs + k / 4 * lanes, input_stride);
    }
    POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
      const Vec scale = load(quantized + g * input_stride);
      Vec offset = load(quantized + g * input_stride + lanes);
      if (UseDotProduct && has_signed_dot_product) offset += 128 * scale;
      POPOUT_UNROLL for (int r = 0; r < RowCount; ++r) {
        const Vec product = to_float(tile.sums[r][g]) * scale + offset * layer.weight_sums[row + r];
        const Vec value = product * layer.scales[row + r] + layer.bias[row + r];
        float* destination = output + g * output_stride + (row + r) * lanes;
        store(destination, accumulate ? load(destination) + value : value);
      }
    }
  }
}

template <bool UseDotProduct, int GroupCount>
void multiply_groups(const Linear& layer, const float* quantized, float* output, bool accumulate) {
  // A dot product instruction needs many accumulators to hide its latency; an addition does not.
  constexpr int tile_row_count = (UseDotProduct ? 3 : 2) * vector_registers / 8;
  const int tiled_count = layer.output_count / tile_row_count * tile_row_count;
  multiply_rows<UseDotProduct, tile_row_count, GroupCount>(layer, quantized, output, accumulate, 0,
                                                           tiled_count);
  multiply_rows<UseDotProduct, 2, GroupCount>(layer, quantized, output, accumulate, tiled_count,
                                              layer.output_count);
}

template <bool UseDotProduct>
void apply_linear(const Linear& layer, const float* quantized, int group_count, float* output,
                  bool accumulate) {
  static_assert(max_tile_group_count == 2);
  const auto multiply =
      group_count == 1 ? multiply_groups<UseDotProduct, 1> : multiply_groups<UseDotProduct, 2>;
  multiply(layer, quantized, output, accumulate);
}

}  // namespace

POPOUT_DEFINE_KERNELS(LinearKernels, linear_kernels, .apply = apply_linear<has_signed_dot_product>,
                      .apply_vnni = apply_linear<(has_signed_dot_product || can_use_vnni)>);

}  // namespace popout::detail::nn
