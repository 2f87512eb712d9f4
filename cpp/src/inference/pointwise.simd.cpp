#include "inference/simd_tiles.hpp"

namespace popout::detail::nn {
namespace {

constexpr int max_tile_group_count = 3;

// Eight accumulators hide the FMA latency; wider tiles are no faster.
constexpr int get_max_tile_width(int group_count) {
  return group_count * 8 < max_accumulator_count ? 8 : max_accumulator_count / group_count;
}

// Computes `GroupCount` output groups from `group` on, at the pixels [begin, end). Pixel indices
// count from the start of row y, and continue into the following rows.
template <int GroupCount, int PixelCount>
[[gnu::noinline]] void convolve_tiles(const Convolution layer, const Tensor& input,
                                      const Tensor* addend, const Tensor& output, int group, int y,
                                      Index begin, Index end) {
  const Index input_stride = input.group_stride, output_stride = output.group_stride;
  const Index weight_stride = layer.depth * lanes;
  const Index addend_stride = addend ? addend->group_stride : 0;
  const float* const first_weights = layer.weights + group * weight_stride;
  const float* input_row = get_row(input, 0, y);
  const float* addend_row = addend ? get_row(*addend, group, y) : nullptr;
  float* output_row = get_row(output, group, y);
  // Each tile prefetches half a group of the weights that the next call reads.
  constexpr int prefetch_count = lanes * lanes / 2;
  Index prefetch_offset = GroupCount * weight_stride;
  for (Index offset = begin * lanes; offset < end * lanes; offset += PixelCount * lanes) {
    Tile<GroupCount, PixelCount> tile(reinterpret_cast<const Vec*>(layer.bias) + group);
    const float* weights = first_weights;
    Index input_offset = offset;
    for (int remaining_count = layer.depth; remaining_count > 0; remaining_count -= lanes) {
      if (prefetch_offset < 2 * GroupCount * weight_stride) {
        prefetch<prefetch_count>(first_weights + prefetch_offset);
        prefetch_offset += prefetch_count;
      }
      const float* channel = input_row + input_offset;
      const float* group_end = channel + min(remaining_count, lanes);
      do {
        tile.accumulate(weights, weight_stride, [&](int p) { return channel[p * lanes]; });
        weights += lanes;
      } while (++channel != group_end);
      input_offset += input_stride;
    }
    if (addend_row) {
      tile.for_each_sum([&](Vec& total, int g, int p) {
        total += load(addend_row + offset + g * addend_stride + p * lanes);
      });
    }
    tile.activate_and_store(layer.activation, output_row + offset, output_stride);
  }
}

void convolve(const Convolution& layer, const Tensor& input, const Tensor* addend,
              const Tensor& output, RowRange rows) {
  const int pixel_count = (rows.end - rows.begin) * output.width;
  const auto convolve_groups = [&](auto tile_group_count, int begin_group, int end_group) {
    constexpr int group_count = decltype(tile_group_count)::value;
    for (int group = begin_group; group < end_group; group += group_count) {
      for_each_tile_length<get_max_tile_width(group_count)>(
          pixel_count, [&](auto length, int begin, int end) {
            convolve_tiles<group_count, decltype(length)::value>(layer, input, addend, output,
                                                                 group, rows.begin, begin, end);
          });
    }
  };
  for_each_tile_length<max_tile_group_count>(count_groups(output.channel_count), convolve_groups);
}

}  // namespace

POPOUT_DEFINE_KERNELS(PointwiseKernel, convolve_pointwise, convolve);

}  // namespace popout::detail::nn
