// A pre-norm transformer encoder with int8 weights. No result depends on `thread_count`.
#pragma once

#include <span>
#include <string>

#include "inference/tensor_buffer.hpp"
#include "inference/transformer_kernels.hpp"
#include "inference/weights_file.hpp"

namespace popout::detail::nn {

// Tokens in the layout of transformer_kernels.hpp. The values start uninitialized, except that
// those which pad the last group are 0.
class TokenBuffer {
 public:
  TokenBuffer(int token_count, int channel_count);

  int token_count() const { return token_count_; }
  int channel_count() const { return groups_.width() / lane_count_; }
  int group_count() const { return groups_.height(); }
  float* group(int index) { return groups_.row(index); }
  const float* group(int index) const { return groups_.row(index); }
  float& at(int token, int channel) {
    return groups_(token / lane_count_, channel * lane_count_ + token % lane_count_);
  }

 private:
  int token_count_, lane_count_ = get_lane_count();
  Plane groups_;  // one token group in each row
};

struct TransformerBlock {
  LayerNorm norm1;
  Linear qkv, projection;
  LayerNorm norm2;
  Linear fc1, fc2;
};

// Reads `name`.weight (int8), and `name`.scale, .weight_sum and .bias (float32).
Linear load_linear(WeightsFile& file, const std::string& name, int input_count, int output_count);
// Reads the layers `name`.norm1, .qkv, .projection, .norm2, .fc1 and .fc2. `channel_count` must be
// a multiple of head_size; the MLP has four times as many.
TransformerBlock load_transformer_block(WeightsFile& file, const std::string& name,
                                        int channel_count);

// Quantizes each token to uint8, and applies `layer`.
TokenBuffer run_linear(const Linear& layer, const TokenBuffer& input, int thread_count);

// Returns the outputs of the blocks at `output_indices`, each layer-normalized without an affine
// transform, concatenated along the channels.
TokenBuffer run_transformer(std::span<const TransformerBlock> blocks, TokenBuffer tokens,
                            std::span<const int> output_indices, int thread_count);

}  // namespace popout::detail::nn
