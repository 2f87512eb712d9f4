// Convolutional blocks. A block's layers run fused, one band of rows at a time, so that its
// expanded activations stay in the cache.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "inference/tensor_buffer.hpp"

namespace popout::detail::nn {

// A depthwise convolution between an optional expansion and a pointwise projection.
struct Block {
  int expanded_count, output_count;  // channels
  int kernel_size, stride;           // of the depthwise convolution
  std::optional<Convolution> expand;
  Convolution depthwise;
  std::optional<SqueezeExcite> squeeze_excite;
  Convolution project;
  bool has_residual;
};

// Blocks that run in sequence.
using Stage = std::vector<Block>;

struct ChannelSlice;

// Runs the blocks of one forward pass. No result depends on `thread_count`.
//
// Moving a cache line between cores costs more than computing it. So every block is split by rows,
// and each task keeps one scratch buffer for the whole pass.
class BlockRunner {
 public:
  explicit BlockRunner(int thread_count);

  // A 3×3 convolution at stride 2 of `rgb` − 0.5. A gray image may have only its first plane.
  TensorBuffer run_stem(const Convolution& layer, int output_count, const Planes& rgb);
  // The same convolution, fused into `block` as its expansion.
  TensorBuffer run_stem(const Block& block, const Planes& rgb);
  // An inverted residual or a separable convolution.
  TensorBuffer run_block(const Block& block, const TensorBuffer& input);
  TensorBuffer run_stage(const Stage& stage, const TensorBuffer& input);
  // The depthwise input is `block.expand` of `fine`, plus `coarse` upsampled by 2.
  TensorBuffer run_merge(const Block& block, const TensorBuffer& coarse, const TensorBuffer& fine);
  // Returns one plane, twice as high and as wide as `input`.
  Plane run_subpixel(const Convolution& layer, const TensorBuffer& input);

 private:
  // Writes `rows` of the channels `slice` of a depthwise convolution's input to `output`.
  using Expand = std::function<void(ChannelSlice slice, const Tensor& output, RowRange rows)>;

  TensorBuffer run_fused_layers(const Block& block, Size input_size, const Tensor* addend,
                                const Expand& expand);
  // Splits the rows of `tensor` evenly between as many tasks as `cost_per_pixel` multiply-adds
  // merit. Equal arguments give each task the same rows and scratch buffer again.
  void parallel_for_rows(const Tensor& tensor, int cost_per_pixel,
                         const std::function<void(RowRange rows, Plane& scratch)>& task);

  std::vector<Plane> scratch_;
};

// Each four consecutive channels become the 2×2 pixels of one. `input` must have a multiple of 64
// channels.
TensorBuffer shuffle_pixels(const TensorBuffer& input);

}  // namespace popout::detail::nn
