#include "inference/tensor_buffer.hpp"

#include <algorithm>

#include "runtime/threads.hpp"

namespace popout::detail::nn {

Tensor make_tensor_layout(int channel_count, Size size, int stored_row_count) {
  // An odd vector count maps the groups to different cache sets.
  const int vector_count = std::min(stored_row_count, size.height) * size.width | 1;
  return {.channel_count = channel_count,
          .height = size.height,
          .width = size.width,
          .group_stride = vector_count * get_lane_count()};
}

int count_floats(const Tensor& tensor) {
  return divide_up(tensor.channel_count, get_lane_count()) * static_cast<int>(tensor.group_stride);
}

TensorBuffer::TensorBuffer(int channels, Size size)
    : Tensor(make_tensor_layout(channels, size, size.height)), values_({1, count_floats(*this)}) {
  data = values_.data();
}

Plane TensorBuffer::copy_channel(int channel) const {
  const float* values = &at(channel, 0);
  Plane plane(size());
  for (std::size_t i = 0; i < plane.count(); ++i) plane[i] = values[i * lane_count_];
  return plane;
}

}  // namespace popout::detail::nn
