#include "inference/simd_tiles.hpp"

namespace popout::detail::nn {
namespace {

constexpr float input_mean = 0.5f;
constexpr int depth = 3 * 3 * 3;
constexpr int tile_group_count = lanes == 16 ? 1 : 2;
constexpr int tile_width = tile_group_count == 1 ? 16 : max_accumulator_count / 2;
// With 32 registers, unrolling keeps a window's right column loaded as the next window's left.
constexpr int tap_unroll_count = lanes == 16 ? 3 : 1;

// The input is read in place, so input_mean is subtracted through the bias, and pads the left edge.
// Windows on the top edge skip the filter rows before `first_filter_row`.
Vec compute_centered_bias(const Convolution& layer, int group, int first_filter_row) {
  Vec weight_sum{};
  POPOUT_UNROLL for (int k = 0; k < depth; ++k) {
    if (k / 3 % 3 >= first_filter_row) {
      weight_sum += load(layer.weights + (group * depth + k) * lanes);
    }
  }
  return load(layer.bias + group * lanes) - input_mean * weight_sum;
}

void convolve_row(const Convolution& layer, const float* const* planes, const Tensor& output,
                  int group, int y) {
  const Index width = output.width, output_stride = output.group_stride;
  const int first_filter_row = y == 0;
  Vec bias[tile_group_count];
  for (int g = 0; g < tile_group_count; ++g) {
    bias[g] = compute_centered_bias(layer, group + g, first_filter_row);
  }
  const float* weights = layer.weights + group * depth * lanes;
  float* output_row = get_row(output, group, y);
  for (Index next_x = 0; next_x < width; next_x += tile_width) {
    const Index x = min(next_x, width - tile_width);  // the last tile may overlap its predecessor
    Tile<tile_group_count, tile_width> tile(bias);
    for (int c = 0; c < 3; ++c) {
      for (int r = first_filter_row; r < 3; ++r) {
        const float* input = planes[c] + (2 * y + r - 1) * 2 * width + 2 * x;
        const float* taps = weights + (3 * c + r) * 3 * lanes;
#pragma GCC unroll tap_unroll_count
        for (int t = 0; t < 3; ++t) {
          const float* first_input = x + t > 0 ? input + t - 1 : &input_mean;
          tile.accumulate(taps + t * lanes, depth * lanes,
                          [&](int p) { return p ? input[2 * p + t - 1] : *first_input; });
        }
      }
    }
    tile.activate_and_store(layer.activation, output_row + x * lanes, output_stride);
  }
}

void convolve(const Convolution& layer, const float* const* planes, const Tensor& output,
              RowRange rows) {
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int group = 0; group < count_groups(output.channel_count); group += tile_group_count) {
      convolve_row(layer, planes, output, group, y);
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(StemKernel, convolve_stem, convolve);

}  // namespace popout::detail::nn
