#include "inference/simd_layers.hpp"

namespace popout::detail::nn {
namespace {

// An output pixel is 1/4 of an input pixel from its nearest input, and 3/4 from the second nearest.
POPOUT_INLINE Vec interpolate(Vec nearest, Vec second) {
  return nearest + 0.25f * (second - nearest);
}

void upsample(const Tensor& input, const Tensor& output, RowRange rows) {
  const int width = input.width;
  for (int group = 0; group < count_groups(output.channel_count); ++group) {
    for (int y = rows.begin; y < rows.end; ++y) {
      const float* nearest_row = get_row(input, group, y / 2);
      const float* second_row =
          get_row(input, group, min(max(y / 2 + (y % 2 ? 1 : -1), 0), input.height - 1));
      float* destination = get_row(output, group, y);
      Vec left = interpolate(load(nearest_row), load(second_row));
      store(destination, left);
      for (int x = 1; x < width; ++x) {
        const Vec right = interpolate(load(nearest_row + x * lanes), load(second_row + x * lanes));
        const Vec step = 0.25f * (right - left);
        store(destination + (2 * x - 1) * lanes, left + step);
        store(destination + 2 * x * lanes, right - step);
        left = right;
      }
      store(destination + (2 * width - 1) * lanes, left);
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(UpsampleKernel, upsample_2x, upsample);

}  // namespace popout::detail::nn
