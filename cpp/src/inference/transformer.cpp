#include "inference/transformer.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "runtime/threads.hpp"

namespace popout::detail::nn {
namespace {

// One or two consecutive token groups, and a thread's scratch memory for them.
class TokenTile {
 public:
  // `scratch` has three rows, which the tile overwrites.
  TokenTile(int first_group, int group_count, Plane& scratch)
      : first_group_(first_group), group_count_(group_count), scratch_(scratch) {}

  // Applies `layer` to the tile's groups of `input`, normalized by `norm` unless that is null.
  void apply_linear(const Linear& layer, const LayerNorm* norm, const float* input, float* output,
                    bool accumulate = false) {
    const int channel_count = layer.input_count;
    const int quantized_size = (quantized_header_vector_count + channel_count / 4) * lane_count_;
    for (int g = 0; g < group_count_; ++g) {
      const float* group = input + g * channel_count * lane_count_;
      if (norm) token_kernels().apply_layer_norm(*norm, group, channel_count, temporary());
      token_kernels().quantize(norm ? temporary() : group, channel_count,
                               quantized() + g * quantized_size);
    }
    const LinearKernel apply = has_vnni() ? linear_kernels().apply_vnni : linear_kernels().apply;
    apply(layer, quantized(), group_count_, output, accumulate);
  }

  // The first part of `block`, which stores the tile's queries, keys and values in `inputs`.
  void project_qkv(const TransformerBlock& block, const TokenBuffer& tokens,
                   const AttentionInputs& inputs) {
    apply_linear(block.qkv, &block.norm1, tokens.group(first_group_), hidden());
    for (int g = 0; g < group_count_; ++g) {
      self_attention_kernels().quantize_qkv(hidden() + g * block.qkv.output_count * lane_count_,
                                            first_group_ + g, inputs);
    }
  }

  // The rest of `block`, which needs project_qkv of every tile.
  void update_tokens(const TransformerBlock& block, const AttentionInputs& inputs,
                     TokenBuffer& tokens) {
    float* residual = tokens.group(first_group_);
    const SelfAttentionKernels& kernels = self_attention_kernels();
    const AttendKernel attend = has_vnni() ? kernels.attend_vnni : kernels.attend;
    attend(inputs, first_group_, group_count_, temporary(), hidden());
    apply_linear(block.projection, nullptr, hidden(), residual, /*accumulate=*/true);
    apply_linear(block.fc1, &block.norm2, residual, hidden());
    token_kernels().apply_gelu(hidden(), group_count_ * block.fc1.output_count);
    apply_linear(block.fc2, nullptr, hidden(), residual, /*accumulate=*/true);
  }

  // Writes the tile's normalized `tokens` to the channels of `output` from `first_channel` on.
  void write_normalized(const TokenBuffer& tokens, TokenBuffer& output, int first_channel) const {
    for (int group = first_group_; group < first_group_ + group_count_; ++group) {
      token_kernels().apply_layer_norm({}, tokens.group(group), tokens.channel_count(),
                                       output.group(group) + first_channel * lane_count_);
    }
  }

  int first_group() const { return first_group_; }

 private:
  float* hidden() { return scratch_.row(0); }
  float* quantized() { return scratch_.row(1); }
  float* temporary() { return scratch_.row(2); }

  int first_group_, group_count_, lane_count_ = get_lane_count();
  Plane& scratch_;
};

// Runs tasks on the tiles of a TokenBuffer. Each worker keeps its scratch memory between loops, so
// that it stays in one core's cache.
class TileScheduler {
 public:
  // `max_channel_count` bounds the intermediate channel counts, and the padded token count.
  TileScheduler(const TokenBuffer& tokens, int max_channel_count, int thread_count)
      : group_count_(tokens.group_count()),
        scratch_size_{3, max_tile_group_count * max_channel_count * get_lane_count()},
        scratch_(thread_count) {}

  void for_each_tile(const std::function<void(TokenTile&)>& task) {
    const int tile_count = divide_up(group_count_, max_tile_group_count);
    parallel_for(tile_count, static_cast<int>(scratch_.size()), [&](int index, int worker) {
      if (scratch_[worker].empty()) scratch_[worker] = Plane(scratch_size_);
      const int first_group = index * max_tile_group_count;
      TokenTile tile(first_group, std::min(max_tile_group_count, group_count_ - first_group),
                     scratch_[worker]);
      task(tile);
    });
  }

 private:
  int group_count_;
  Size scratch_size_;
  std::vector<Plane> scratch_;
};

// Owns the arrays of an AttentionInputs.
class AttentionBuffer : public AttentionInputs {
 public:
  explicit AttentionBuffer(const TokenBuffer& tokens) : AttentionInputs{} {
    head_count = tokens.channel_count() / head_size;
    token_count = tokens.token_count();
    const int scale_count = head_count * tokens.group_count() * get_lane_count();
    integers_ = Raster<std::int16_t>({3, scale_count * head_size});
    scales_ = Plane({3, scale_count});
    queries = {integers_.row(0), scales_.row(0)};
    keys = {integers_.row(1), scales_.row(1)};
    values = {integers_.row(2), scales_.row(2)};
  }

 private:
  Raster<std::int16_t> integers_;
  Plane scales_;
};

LayerNorm load_layer_norm(WeightsFile& file, const std::string& name, int channel_count) {
  return {.weight = file.read_float32(name + ".weight", {channel_count}),
          .bias = file.read_float32(name + ".bias", {channel_count})};
}

}  // namespace

TokenBuffer::TokenBuffer(int token_count, int channel_count)
    : token_count_(token_count),
      groups_({divide_up(token_count, lane_count_), channel_count * lane_count_}) {
  std::fill_n(group(group_count() - 1), groups_.width(), 0.f);
}

Linear load_linear(WeightsFile& file, const std::string& name, int input_count, int output_count) {
  return {.weights = file.read_int8(name + ".weight", {output_count, input_count}),
          .scales = file.read_float32(name + ".scale", {output_count}),
          .bias = file.read_float32(name + ".bias", {output_count}),
          .weight_sums = file.read_float32(name + ".weight_sum", {output_count}),
          .input_count = input_count,
          .output_count = output_count};
}

TransformerBlock load_transformer_block(WeightsFile& file, const std::string& name,
                                        int channel_count) {
  return {.norm1 = load_layer_norm(file, name + ".norm1", channel_count),
          .qkv = load_linear(file, name + ".qkv", channel_count, 3 * channel_count),
          .projection = load_linear(file, name + ".projection", channel_count, channel_count),
          .norm2 = load_layer_norm(file, name + ".norm2", channel_count),
          .fc1 = load_linear(file, name + ".fc1", channel_count, 4 * channel_count),
          .fc2 = load_linear(file, name + ".fc2", 4 * channel_count, channel_count)};
}

TokenBuffer run_linear(const Linear& layer, const TokenBuffer& input, int thread_count) {
  TokenBuffer output(input.token_count(), layer.output_count);
  TileScheduler(input, layer.input_count, thread_count).for_each_tile([&](TokenTile& tile) {
    tile.apply_linear(layer, nullptr, input.group(tile.first_group()),
                      output.group(tile.first_group()));
  });
  return output;
}

// Only attention couples tokens. So one task takes a tile from a block's attention to the next
// block's keys and values, with its activations in the cache, and threads join once per block.
TokenBuffer run_transformer(std::span<const TransformerBlock> blocks, TokenBuffer tokens,
                            std::span<const int> output_indices, int thread_count) {
  const int channel_count = tokens.channel_count(), block_count = static_cast<int>(blocks.size());
  const int max_channel_count =
      std::max(4 * channel_count, tokens.group_count() * get_lane_count());
  TokenBuffer output(tokens.token_count(), static_cast<int>(output_indices.size()) * channel_count);
  const AttentionBuffer attention[] = {AttentionBuffer(tokens), AttentionBuffer(tokens)};
  TileScheduler scheduler(tokens, max_channel_count, thread_count);
  for (int index = -1; index < block_count; ++index) {
    const auto output_index = std::ranges::find(output_indices, index);
    scheduler.for_each_tile([&](TokenTile& tile) {
      if (index >= 0) tile.update_tokens(blocks[index], attention[index % 2], tokens);
      if (output_index != output_indices.end()) {
        tile.write_normalized(
            tokens, output,
            static_cast<int>(output_index - output_indices.begin()) * channel_count);
      }
      if (index + 1 < block_count) {
        tile.project_qkv(blocks[index + 1], tokens, attention[(index + 1) % 2]);
      }
    });
  }
  return output;
}

}  // namespace popout::detail::nn
