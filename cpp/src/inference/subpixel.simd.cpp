#include "inference/simd_tiles.hpp"

namespace popout::detail::nn {
namespace {

constexpr int tile_width = lanes / 2;  // the input pixels behind one vector of an output row

void convolve(const Convolution& layer, const Tensor& input_view, float* output, RowRange rows) {
  const Tensor input = input_view;  // a local copy cannot alias `output`
  const int group_count = count_groups(input.channel_count);
  const Index channel_stride = group_count * 9 * lanes;
  for (int output_y = 2 * rows.begin; output_y < 2 * rows.end; ++output_y) {
    const int y = output_y / 2, channel = output_y % 2 * 2;
    const Vec bias = (lane_index & 1) ? splat(layer.bias[channel + 1]) : splat(layer.bias[channel]);
    for (int x = 0; x < input.width; x += tile_width) {
      const TileEdges edges{x == 0, x + tile_width == input.width};
      Vec even_sums[tile_width] = {}, odd_sums[tile_width] = {};
      for (int group = 0; group < group_count; ++group) {
        for (int r = y == 0; r < min(3, input.height + 1 - y); ++r) {
          const float* weights =
              layer.weights + channel * channel_stride + (3 * group + r) * 3 * lanes;
          const float* row = get_row(input, group, y + r - 1) + x * lanes;
          accumulate_filter_row<3, 1>(even_sums, weights, row, edges);
          accumulate_filter_row<3, 1>(odd_sums, weights + channel_stride, row, edges);
        }
      }
      Vec sums[lanes];
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
        sums[i] = i % 2 ? odd_sums[i / 2] : even_sums[i / 2];
      }
      store(output + 2 * (Index{output_y} * input.width + x), sum_rows(sums) + bias);
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(SubpixelKernel, convolve_subpixel, convolve);

}  // namespace popout::detail::nn
