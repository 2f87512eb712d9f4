#include <vector>

#include "image/rows.hpp"
#include "image/taps.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/checks.hpp"
#include "stages/inputs.hpp"
#include "stages/sample_kernels.hpp"

namespace popout::stages {
namespace {

using namespace detail;

// Returns `image` with `radius` pixels of reflect padding; row y of channel c is row C·y + c.
Plane split_padded_channels(FloatImageView image, int radius, int thread_count) {
  const int height = image.size.height, width = image.size.width;
  const std::int64_t channel_count = image.channel_count;
  const std::int64_t row_count = channel_count * (height + 2 * radius);
  check_size("the padded image", row_count, width + 2 * radius);
  Plane planes({static_cast<int>(row_count), width + 2 * radius});
  for_each_row(planes.size(), cost::heavy_pass, thread_count, [&](int row) {
    const int y = reflect_index(row / image.channel_count - radius, height);
    const float* source = image.data + channel_count * width * y + row % channel_count;
    float* interior = planes.row(row) + radius;
    for (int x = 0; x < width; ++x) interior[x] = source[x * channel_count];
    for (int d = 1; d <= radius; ++d) {
      interior[-d] = interior[reflect_index(-d, width)];
      interior[width - 1 + d] = interior[reflect_index(width - 1 + d, width)];
    }
  });
  return planes;
}

}  // namespace

Raster<float> unfold_patches(FloatImageView image, int patch_size, int stride, bool pad,
                             std::optional<int> threads) {
  const int thread_count = resolve_thread_count(threads);
  check_range("patch_size", patch_size, 1, stages::max_patch_size);
  check_range("stride", stride, 1, max_pixels);
  if (pad && patch_size % 2 == 0) {
    throw_invalid_argument("patch_size must be odd when pad is true, got ", patch_size);
  }
  check_image(image);
  const int height = image.size.height, width = image.size.width;
  if (!pad) check_range("patch_size", patch_size, 1, std::min(height, width));
  const int radius = pad ? patch_size / 2 : 0;
  const Size grid{(height + 2 * radius - patch_size) / stride + 1,
                  (width + 2 * radius - patch_size) / stride + 1};
  const int dimension = image.channel_count * patch_size * patch_size;
  if (grid.pixels() * dimension > max_unfolded_count) {
    throw_invalid_argument("the patch matrix must have at most ", max_unfolded_count,
                           " elements, got ", grid.pixels(), "×", dimension,
                           ": increase stride, or call compute_patch_pca");
  }

  const Plane planes = split_padded_channels(image, radius, thread_count);
  std::vector<std::ptrdiff_t> offsets;
  for (int c = 0; c < image.channel_count; ++c) {
    for (int y = 0; y < patch_size; ++y) {
      offsets.push_back(planes.row(y * image.channel_count + c) - planes.data());
    }
  }
  Raster<float> patches({static_cast<int>(grid.pixels()), dimension});
  for_each_row(grid, cost::pass * dimension, thread_count, [&](int y) {
    throw_if_cancelled();
    sample_kernels().gather_rows({.values = planes.row(y * stride * image.channel_count),
                                  .offsets = offsets.data(),
                                  .segment_count = static_cast<int>(offsets.size()),
                                  .length = patch_size,
                                  .row_step = stride},
                                 grid.width, patches.row(y * grid.width));
  });
  return patches;
}

}  // namespace popout::stages
