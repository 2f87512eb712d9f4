#include "inference/simd_tiles.hpp"

namespace popout::detail::nn {
namespace {

constexpr int max_tile_width = vector_registers / 2;  // a filter row needs registers too

// Computes the output columns [begin, end), in tiles of `PixelCount`.
template <int KernelSize, int Stride, int PixelCount>
[[gnu::noinline]] void convolve_tiles(const Convolution& layer, const Tensor& input,
                                      const Tensor& output, RowRange rows, int begin, int end,
                                      Strided<float> row_sums) {
  constexpr int tap_count = KernelSize * KernelSize, group_weight_count = tap_count * lanes;
  const Index row_stride = input.width * lanes, row_mask = input.row_mask, width = output.width;
  const int height = input.height;
  const Activation activation = layer.activation;
  for (int group = 0; group < count_groups(output.channel_count); ++group) {
    const float* weights = layer.weights + group * group_weight_count;
    prefetch<group_weight_count>(weights + slice_channel_count * tap_count);  // the next slice's
    const Vec bias = load(layer.bias + group * lanes);
    for (Index x = begin; x < end; x += PixelCount) {
      const TileEdges edges{x == 0, x + PixelCount == width};
      const float* source = get_row(input, group, 0) + x * Stride * lanes;
      float* destination = get_row(output, group, rows.begin) + x * lanes;
      for (int y = rows.begin; y < rows.end; ++y) {
        const int top = y * Stride - KernelSize / 2, bottom = min(top + KernelSize, height);
        Tile<1, PixelCount> tile(&bias);
        Index row = max(top, 0);
        const float* taps = weights + (row - top) * KernelSize * lanes;
        do {
          accumulate_filter_row<KernelSize, Stride>(tile.sums[0], taps,
                                                    source + (row & row_mask) * row_stride, edges);
          taps += KernelSize * lanes;
        } while (++row < bottom);
        tile.activate_and_store(activation, destination, 0);
        destination += width * lanes;
        if (!row_sums.data) continue;
        Vec tile_sum = tile.sums[0][0];
        POPOUT_UNROLL for (int p = 1; p < PixelCount; ++p) tile_sum += tile.sums[0][p];
        float* row_sum = row_sums.data + y * row_sums.stride + group * lanes;
        store(row_sum, load(row_sum) + tile_sum);
      }
    }
  }
}

template <int KernelSize, int Stride>
void convolve_rows(const Convolution& layer, const Tensor& input, const Tensor& output,
                   RowRange rows, Strided<float> row_sums) {
  for_each_tile_length<max_tile_width>(output.width, [&](auto length, int begin, int end) {
    convolve_tiles<KernelSize, Stride, decltype(length)::value>(layer, input, output, rows, begin,
                                                                end, row_sums);
  });
}

void convolve(const Convolution& layer, const Tensor& input, const Tensor& output, RowRange rows,
              Strided<float> row_sums) {
  constexpr DepthwiseKernel variants[2][2] = {{convolve_rows<3, 1>, convolve_rows<3, 2>},
                                              {convolve_rows<5, 1>, convolve_rows<5, 2>}};
  variants[layer.depth == 5 * 5][input.width != output.width](layer, input, output, rows, row_sums);
}

}  // namespace

POPOUT_DEFINE_KERNELS(DepthwiseKernel, convolve_depthwise, convolve);

}  // namespace popout::detail::nn
