// Storage for the activations that pass between convolutional layers.
#pragma once

#include "image/plane.hpp"
#include "inference/layer_kernels.hpp"
#include "runtime/array_kernels.hpp"

namespace popout::detail::nn {

// The floats in a vector of the active instruction set, which is the size of a channel group.
inline int get_lane_count() { return array_kernels().lanes; }

// Returns a tensor without `data`, with strides for `stored_row_count` rows at a time.
Tensor make_tensor_layout(int channel_count, Size size, int stored_row_count);
// The floats that the `data` of `tensor` spans.
int count_floats(const Tensor& tensor);

// A tensor that owns its values, which start uninitialized.
class TensorBuffer : public Tensor {
 public:
  TensorBuffer(int channels, Size size);

  Size size() const { return {height, width}; }
  // The value of `channel` at the pixel whose row-major index is `pixel_index`.
  float& at(int channel, std::ptrdiff_t pixel_index) const {
    return data[channel / lane_count_ * group_stride + pixel_index * lane_count_ +
                channel % lane_count_];
  }
  Plane copy_channel(int channel) const;

 private:
  int lane_count_ = get_lane_count();
  Plane values_;
};

}  // namespace popout::detail::nn
