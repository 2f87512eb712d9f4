#include "maps/attention_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

void compute_double_angle_gradients(ChannelPointers<const float> colors, int height, int width,
                                    float* cosine, float* sine) {
  for (Index y = 0; y < height; ++y) {
    // With reflected padding, the gradient across a border is 0.
    const Index y_offset = y > 0 && y + 1 < height ? width : 0;
    const auto write_pixels = [&](Index index, Index x_offset, Index remaining_count) {
      Vec squares{}, products{};
      for (const float* channel : colors.channel) {
        const float* center = channel + index;
        const Vec gx = load_padded(center + x_offset) - load_padded(center - x_offset);
        const Vec gy = load_padded(center + y_offset) - load_padded(center - y_offset);
        squares += gx * gx - gy * gy;
        products += gx * gy;
      }
      store(cosine + index, squares / 4, remaining_count);
      store(sine + index, products / 2, remaining_count);
    };
    write_pixels(y * width, 0, 1);
    for_each_vector(width - 2, [&](Index x, Index remaining_count) {
      write_pixels(y * width + 1 + x, 1, remaining_count);
    });
    write_pixels(y * width + width - 1, 0, 1);
  }
}

void discount_edges(float* distances, const float* cosine, const float* sine, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    const Vec c = load(cosine + i, remaining_count), s = load(sine + i, remaining_count);
    const Vec discount = sqrt(sqrt(0.04f + sqrt(c * c + s * s)));
    store(distances + i, log((1 + load(distances + i, remaining_count)) / discount),
          remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(AttentionKernels, attention_kernels,
                      .compute_double_angle_gradients = compute_double_angle_gradients,
                      .discount_edges = discount_edges);

}  // namespace popout::detail
