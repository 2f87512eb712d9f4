// Builds convolutional blocks from the float16 tensors of a weights file.
#pragma once

#include <span>
#include <string>

#include "inference/blocks.hpp"
#include "inference/weights_file.hpp"

namespace popout::detail::nn {

struct InvertedResidualShape {
  int input_count, expanded_count, output_count;  // channels
  int kernel_size, stride;
  int squeezed_count;  // 0 for no squeeze-and-excitation
  Activation activation;
};

// A layer `name` is the tensors `name`.weight and `name`.bias. A block `name` is the layers
// `name`.expand, .depthwise, .squeeze, .excite and .project, as far as it has them.
class BlockLoader {
 public:
  // Allocates `packed_weights`, which the loaded layers point into. They are stored in the order of
  // loading, which should be the order of execution: kernels prefetch the following layer.
  BlockLoader(WeightsFile& file, Plane& packed_weights);

  Convolution load_convolution(const std::string& name, int input_count, int output_count,
                               Activation activation, int kernel_size = 1);
  // For run_subpixel.
  Convolution load_subpixel(const std::string& name, int input_count);
  // It has no expansion if expanded_count equals input_count.
  Block load_inverted_residual(const std::string& name, const InvertedResidualShape& shape);
  // The inverted residuals `name`.0, `name`.1 and so on.
  Stage load_stage(const std::string& name, std::span<const InvertedResidualShape> shapes);
  // A depthwise and a pointwise convolution, each followed by ReLU.
  Block load_separable(const std::string& name, int input_count, int output_count,
                       int kernel_size = 3);
  // For run_merge: a linear 1×1 expansion from fine_count to coarse_count, then a separable block.
  Block load_merge(const std::string& name, int coarse_count, int fine_count, int output_count,
                   int kernel_size = 3);

 private:
  const float* pack_rows(const Half* rows, int row_count, int depth);
  FullyConnected load_fully_connected(const std::string& name, int input_count, int output_count);

  WeightsFile& file_;
  float* next_packed_;
};

}  // namespace popout::detail::nn
