#include "inference/blocks.hpp"

#include <algorithm>
#include <array>

#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail::nn {

// A range of whole channel groups.
struct ChannelSlice {
  int first, count;

  Tensor select(Tensor tensor) const {
    tensor.data += first / get_lane_count() * tensor.group_stride;
    tensor.channel_count = count;
    return tensor;
  }

  Convolution select(Convolution layer) const {
    layer.bias += first;
    layer.weights += first * layer.depth;
    return layer;
  }
};

namespace {

// 24 KB, which leaves part of the L1 cache for the weights and the input and output rows.
constexpr int max_ring_float_count = 6000;
// 256 KB is enough for most blocks, so that a scratch buffer is seldom reallocated.
constexpr int min_scratch_float_count = 1 << 16;
// A block takes under 2 ms, so more tasks would gain less than they cost.
constexpr int max_task_count = 16;

// One task's depthwise convolution, whose input passes through a ring buffer of two bands of rows.
class BandedDepthwise {
 public:
  // With squeeze-and-excitation, `filtered` stores all of `output_rows`, and the ring buffer one
  // slice of channels. Otherwise both store all channels of a few rows.
  BandedDepthwise(const Block& block, Size input_size, RowRange output_rows, Plane& scratch)
      : block_(block), output_rows_(output_rows) {
    const int channel_count = block.expanded_count;
    const int ring_channel_count =
        block.squeeze_excite ? std::min(slice_channel_count, channel_count) : channel_count;
    // A power of two that is at least kernel_size − 1, or else the full height.
    band_height_ = block.kernel_size - 1;
    while (4 * band_height_ * input_size.width * ring_channel_count <= max_ring_float_count) {
      band_height_ *= 2;
    }
    if (2 * band_height_ >= input_size.height) band_height_ = input_size.height;
    ring_ = make_tensor_layout(ring_channel_count, input_size, 2 * band_height_);
    if (band_height_ < input_size.height) ring_.row_mask = 2 * band_height_ - 1;
    filtered = make_tensor_layout(
        channel_count, {input_size.height / block.stride, input_size.width / block.stride},
        block.squeeze_excite ? output_rows.end - output_rows.begin
                             : band_height_ + block.kernel_size / 2);
    filtered.first_row = output_rows.begin;

    const int float_count = count_floats(ring_) + count_floats(filtered);
    if (scratch.width() < float_count) scratch = Plane({1, float_count});
    ring_.data = scratch.data();
    filtered.data = scratch.data() + count_floats(ring_);
  }

  // Calls expand(slice, ring buffer, rows) for each band that the output rows depend on, and then
  // consume(ring buffer, rows) for the output rows whose windows are complete.
  template <class Expand, class Consume>
  void for_each_band(ChannelSlice slice, const Expand& expand, Consume consume) const {
    const Tensor ring = ChannelSlice{0, slice.count}.select(ring_);
    const int radius = block_.kernel_size / 2, stride = block_.stride;
    const int input_end = std::min((output_rows_.end - 1) * stride + radius + 1, ring.height);
    int next_row = output_rows_.begin;
    for (int y = std::max(next_row * stride - radius, 0); y < input_end;) {
      const int band_end = std::min(round_up(y + 1, band_height_), input_end);
      const int complete_end =
          band_end < input_end ? divide_up(band_end - radius, stride) : output_rows_.end;
      expand(slice, ring, RowRange{y, band_end});
      if (complete_end > next_row) consume(ring, RowRange{next_row, complete_end});
      next_row = std::max(next_row, complete_end);
      y = band_end;
    }
  }

  Tensor filtered;  // storage for the depthwise convolution's output

 private:
  const Block& block_;
  RowRange output_rows_;
  int band_height_;
  Tensor ring_;
};

// `input` must store all its rows; `output` may be a ring buffer.
void copy_rows(const Tensor& input, const Tensor& output, RowRange rows) {
  const int row_length = input.width * get_lane_count();
  for (int group = 0; group < divide_up(input.channel_count, get_lane_count()); ++group) {
    std::copy_n(
        input.data + group * input.group_stride + rows.begin * row_length,
        (rows.end - rows.begin) * row_length,
        output.data + group * output.group_stride + (rows.begin & output.row_mask) * row_length);
  }
}

std::array<const float*, 3> get_plane_pointers(const Planes& rgb) {
  const bool is_gray = rgb[1].empty();
  return {rgb[0].data(), rgb[is_gray ? 0 : 1].data(), rgb[is_gray ? 0 : 2].data()};
}

}  // namespace

// The block cache is a stack, so allocating in the reverse order of destruction returns each task's
// memory from the previous pass, which is still in its core's cache.
BlockRunner::BlockRunner(int thread_count) : scratch_(std::min(thread_count, max_task_count)) {
  for (auto scratch = scratch_.rbegin(); scratch != scratch_.rend(); ++scratch) {
    *scratch = Plane({1, min_scratch_float_count});
  }
}

void BlockRunner::parallel_for_rows(const Tensor& tensor, int cost_per_pixel,
                                    const std::function<void(RowRange, Plane&)>& task) {
  const double cost = cost::multiply_add * cost_per_pixel * tensor.height * tensor.width;
  // Each task recomputes the expansion of its neighbors' adjacent rows, so it needs a few of its
  // own.
  constexpr int min_row_count = 3;
  const int task_count = std::clamp(tensor.height / min_row_count, 1,
                                    choose_thread_count(cost, static_cast<int>(scratch_.size())));
  parallel_for(task_count, task_count, [&](int index, int) {
    task({index * tensor.height / task_count, (index + 1) * tensor.height / task_count},
         scratch_[index]);
  });
}

TensorBuffer BlockRunner::run_fused_layers(const Block& block, Size input_size,
                                           const Tensor* addend, const Expand& expand) {
  TensorBuffer output(block.output_count,
                      {input_size.height / block.stride, input_size.width / block.stride});
  const int channel_count = block.expanded_count;
  const int expand_cost = block.expand ? block.expand->depth * block.stride * block.stride : 0;
  const int cost = channel_count * (expand_cost + block.depthwise.depth + block.output_count);
  if (!block.squeeze_excite) {
    // Each band passes through all three layers before the next band starts.
    parallel_for_rows(output, cost, [&](RowRange output_rows, Plane& scratch) {
      BandedDepthwise bands(block, input_size, output_rows, scratch);
      bands.for_each_band({0, channel_count}, expand, [&](const Tensor& expanded, RowRange rows) {
        bands.filtered.first_row = rows.begin;
        convolve_depthwise()(block.depthwise, expanded, bands.filtered, rows, {});
        convolve_pointwise()(block.project, bands.filtered, addend, output, rows);
      });
    });
    return output;
  }

  // The gates depend on every pixel, so the projection waits for a second loop. Rows are summed
  // separately, which keeps the order of the additions independent of the tasks.
  const int padded_count = round_up(channel_count, get_lane_count());
  Plane row_sums({output.height, padded_count}), gates({2, padded_count}, 0);  // row 1 is scratch
  parallel_for_rows(output, cost, [&](RowRange output_rows, Plane& scratch) {
    const BandedDepthwise bands(block, input_size, output_rows, scratch);
    std::fill(row_sums.row(output_rows.begin), row_sums.row(output_rows.end), 0.f);
    for (int first = 0; first < channel_count; first += slice_channel_count) {
      const ChannelSlice slice{first, std::min(slice_channel_count, channel_count - first)};
      bands.for_each_band(slice, expand, [&](const Tensor& expanded, RowRange rows) {
        convolve_depthwise()(slice.select(block.depthwise), expanded, slice.select(bands.filtered),
                             rows, {row_sums.data() + first, padded_count});
      });
    }
  });
  const float inverse_area = 1.f / static_cast<float>(output.size().pixels());
  for (int y = 0; y < output.height; ++y)
    array_kernels().add(row_sums.row(y), inverse_area, gates.row(0), padded_count);
  squeeze_excite_kernels().compute_gates(*block.squeeze_excite, gates.row(0), gates.row(1));
  parallel_for_rows(output, cost, [&](RowRange rows, Plane& scratch) {
    const Tensor filtered = BandedDepthwise(block, input_size, rows, scratch).filtered;
    squeeze_excite_kernels().scale_channels(gates.row(0), filtered, rows);
    convolve_pointwise()(block.project, filtered, addend, output, rows);
  });
  return output;
}

TensorBuffer BlockRunner::run_stem(const Convolution& layer, int output_count, const Planes& rgb) {
  TensorBuffer output(output_count, {rgb[0].height() / 2, rgb[0].width() / 2});
  parallel_for_rows(output, output_count * layer.depth, [&](RowRange rows, Plane&) {
    convolve_stem()(layer, get_plane_pointers(rgb).data(), output, rows);
  });
  return output;
}

TensorBuffer BlockRunner::run_stem(const Block& block, const Planes& rgb) {
  const auto planes = get_plane_pointers(rgb);
  return run_fused_layers(block, {rgb[0].height() / 2, rgb[0].width() / 2}, nullptr,
                          [&](ChannelSlice slice, const Tensor& output, RowRange rows) {
                            convolve_stem()(slice.select(*block.expand), planes.data(), output,
                                            rows);
                          });
}

TensorBuffer BlockRunner::run_block(const Block& block, const TensorBuffer& input) {
  const auto expand = [&](ChannelSlice slice, const Tensor& output, RowRange rows) {
    if (!block.expand) return copy_rows(slice.select(input), output, rows);
    convolve_pointwise()(slice.select(*block.expand), input, nullptr, output, rows);
  };
  return run_fused_layers(block, input.size(), block.has_residual ? &input : nullptr, expand);
}

TensorBuffer BlockRunner::run_stage(const Stage& stage, const TensorBuffer& input) {
  TensorBuffer output = run_block(stage[0], input);
  for (std::size_t i = 1; i < stage.size(); ++i) output = run_block(stage[i], output);
  return output;
}

TensorBuffer BlockRunner::run_merge(const Block& block, const TensorBuffer& coarse,
                                    const TensorBuffer& fine) {
  const auto expand = [&](ChannelSlice slice, const Tensor& output, RowRange rows) {
    upsample_2x()(slice.select(coarse), output, rows);
    convolve_pointwise()(slice.select(*block.expand), fine, &output, output, rows);
  };
  return run_fused_layers(block, fine.size(), nullptr, expand);
}

TensorBuffer shuffle_pixels(const TensorBuffer& input) {
  TensorBuffer output(input.channel_count / 4, {2 * input.height, 2 * input.width});
  const int lane_count = get_lane_count();
  for (int channel = 0; channel < input.channel_count; ++channel) {
    for (int y = 0; y < input.height; ++y) {
      const float* source = &input.at(channel, y * input.width);
      float* destination =
          &output.at(channel / 4, (2 * y + channel / 2 % 2) * output.width + channel % 2);
      for (int x = 0; x < input.width; ++x)
        destination[2 * x * lane_count] = source[x * lane_count];
    }
  }
  return output;
}

Plane BlockRunner::run_subpixel(const Convolution& layer, const TensorBuffer& input) {
  Plane output({2 * input.height, 2 * input.width});
  parallel_for_rows(input, 4 * input.channel_count * layer.depth, [&](RowRange rows, Plane&) {
    convolve_subpixel()(layer, input, output.data(), rows);
  });
  return output;
}

}  // namespace popout::detail::nn
