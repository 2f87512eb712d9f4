// The vector kernels of a transformer encoder.
//
// Tokens are stored in groups of one vector's lane count, as [group][channel][lane]. Per-token
// reductions are therefore lane-wise, and weights are broadcast from a plain row-major matrix,
// which serves every instruction set without repacking.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"

namespace popout::detail::nn {

// The matrix kernels process one or two consecutive token groups per call.
constexpr int max_tile_group_count = 2;
constexpr int head_size = 64;
constexpr float layer_norm_epsilon = 1e-6f;

// A quantized token group is a vector of scales, a vector of offsets, and one vector for every four
// channels, whose lanes each hold one token's four uint8 values. value = uint8 × scale + offset.
constexpr int quantized_header_vector_count = 2;

// `weight` and `bias` are both null for no affine transform.
struct LayerNorm {
  const float *weight, *bias;
};

// output[n] = scales[n] × Σ_k weights[n][k] × input[k] + bias[n]
//
// Within each 32 inputs of a row, the weights with k mod 4 in {0, 1} form one set, and the others a
// second. The positive weights of a set must sum to at most 128, and the negative ones to at least
// −128, so that its products with uint8 values can be accumulated in int16.
struct Linear {
  const std::int8_t* weights;
  const float *scales, *bias;
  const float* weight_sums;  // Σ_k weights[n][k]
  int input_count;           // a multiple of 32
  int output_count;          // even
};

// The queries, keys or values of all tokens, as int16 with one scale for each head and token. The
// arrays are padded to whole token groups; their order is private to the kernels.
struct QuantizedHeads {
  std::int16_t* values;
  float* scales;
};

struct AttentionInputs {
  int head_count, token_count;
  QuantizedHeads queries, keys, values;
};

// Each processes one token group. `channel_count` must be a multiple of 4.
struct TokenKernels {
  void (*apply_layer_norm)(const LayerNorm& layer, const float* input, int channel_count,
                           float* output);
  // The erf form, to within 2e-4.
  void (*apply_gelu)(float* values, int channel_count);
  // Maps each token's minimum to 0 and its maximum to 255.
  void (*quantize)(const float* input, int channel_count, float* quantized);
};
POPOUT_DECLARE_KERNELS(TokenKernels, token_kernels)

// Computes `group_count` groups of `output`, or adds to them if `accumulate` is true.
using LinearKernel = void (*)(const Linear& layer, const float* quantized, int group_count,
                              float* output, bool accumulate);
struct LinearKernels {
  LinearKernel apply;
  LinearKernel apply_vnni;  // requires has_vnni(), and gives identical results
};
POPOUT_DECLARE_KERNELS(LinearKernels, linear_kernels)

// Computes softmax(q·kᵀ / √head_size)·v of every head, for the queries of `group_count` groups from
// `first_group` on. `scratch` needs a vector for each such group and each key, including padding.
using AttendKernel = void (*)(const AttentionInputs& inputs, int first_group, int group_count,
                              float* scratch, float* output);
struct SelfAttentionKernels {
  // Stores token group `group` in `inputs`. The channels of `qkv` are its queries, keys and values.
  void (*quantize_qkv)(const float* qkv, int group, const AttentionInputs& inputs);
  AttendKernel attend;
  AttendKernel attend_vnni;  // requires has_vnni(), and gives identical results
};
POPOUT_DECLARE_KERNELS(SelfAttentionKernels, self_attention_kernels)

// Whether the processor has VNNI at the vector width of `isa`, which it must support.
bool has_vnni(Isa isa = active_isa());

}  // namespace popout::detail::nn
