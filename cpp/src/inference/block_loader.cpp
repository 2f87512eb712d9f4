#include "inference/block_loader.hpp"

#include <algorithm>

#include "runtime/threads.hpp"

namespace popout::detail::nn {
namespace {

// The floats that the convolutions' weights and biases need, with rows padded to whole groups.
int count_packed_floats(const WeightsFile& file) {
  int float_count = 0;
  for (const WeightsFile::Entry& entry : file.unread_entries()) {
    const bool is_matrix = entry.shape[1] && !entry.shape[2];  // used in place
    if (entry.type != WeightsFile::ElementType::float16 || is_matrix) continue;
    int count = round_up(static_cast<int>(entry.shape[0]), get_lane_count());
    for (int axis = 1; axis < 4; ++axis) count *= std::max(static_cast<int>(entry.shape[axis]), 1);
    float_count += count;
  }
  return float_count;
}

}  // namespace

BlockLoader::BlockLoader(WeightsFile& file, Plane& packed_weights) : file_(file) {
  packed_weights = Plane({1, count_packed_floats(file)});
  next_packed_ = packed_weights.data();
}

const float* BlockLoader::pack_rows(const Half* rows, int row_count, int depth) {
  float* packed = next_packed_;
  pack_weights()(rows, row_count, depth, packed);
  next_packed_ += round_up(row_count, get_lane_count()) * depth;
  return packed;
}

FullyConnected BlockLoader::load_fully_connected(const std::string& name, int input_count,
                                                 int output_count) {
  return {.weights = file_.read_float16(name + ".weight", {output_count, input_count}),
          .bias = file_.read_float16(name + ".bias", {output_count}),
          .input_count = input_count,
          .output_count = output_count};
}

Convolution BlockLoader::load_convolution(const std::string& name, int input_count,
                                          int output_count, Activation activation,
                                          int kernel_size) {
  const int depth = input_count * kernel_size * kernel_size;
  const float* weights = pack_rows(
      file_.read_float16(name + ".weight", {output_count, input_count, kernel_size, kernel_size}),
      output_count, depth);
  const float* bias =
      pack_rows(file_.read_float16(name + ".bias", {output_count}), output_count, 1);
  return {.bias = bias, .weights = weights, .depth = depth, .activation = activation};
}

Convolution BlockLoader::load_subpixel(const std::string& name, int input_count) {
  const float* weights =
      pack_rows(file_.read_float16(name + ".weight", {4, input_count, 3, 3}), 4 * input_count, 9);
  const float* bias = pack_rows(file_.read_float16(name + ".bias", {4}), 4, 1);
  return {.bias = bias, .weights = weights, .depth = 9, .activation = Activation::none};
}

Block BlockLoader::load_inverted_residual(const std::string& name,
                                          const InvertedResidualShape& shape) {
  const int expanded_count = shape.expanded_count;
  Block block{};
  block.expanded_count = expanded_count;
  block.output_count = shape.output_count;
  block.kernel_size = shape.kernel_size;
  block.stride = shape.stride;
  block.has_residual = shape.stride == 1 && shape.input_count == shape.output_count;
  if (expanded_count != shape.input_count) {
    block.expand =
        load_convolution(name + ".expand", shape.input_count, expanded_count, shape.activation);
  }
  block.depthwise =
      load_convolution(name + ".depthwise", 1, expanded_count, shape.activation, shape.kernel_size);
  if (shape.squeezed_count) {
    block.squeeze_excite = {
        .squeeze = load_fully_connected(name + ".squeeze", expanded_count, shape.squeezed_count),
        .excite = load_fully_connected(name + ".excite", shape.squeezed_count, expanded_count)};
  }
  block.project =
      load_convolution(name + ".project", expanded_count, shape.output_count, Activation::none);
  return block;
}

Stage BlockLoader::load_stage(const std::string& name,
                              std::span<const InvertedResidualShape> shapes) {
  Stage stage;
  for (const InvertedResidualShape& shape : shapes) {
    stage.push_back(load_inverted_residual(name + "." + std::to_string(stage.size()), shape));
  }
  return stage;
}

Block BlockLoader::load_separable(const std::string& name, int input_count, int output_count,
                                  int kernel_size) {
  Block block = load_inverted_residual(
      name, {input_count, input_count, output_count, kernel_size, 1, 0, Activation::relu});
  block.project.activation = Activation::relu;
  block.has_residual = false;
  return block;
}

Block BlockLoader::load_merge(const std::string& name, int coarse_count, int fine_count,
                              int output_count, int kernel_size) {
  const Convolution lateral =
      load_convolution(name + ".expand", fine_count, coarse_count, Activation::none);
  Block block = load_separable(name, coarse_count, output_count, kernel_size);
  block.expand = lateral;
  return block;
}

}  // namespace popout::detail::nn
