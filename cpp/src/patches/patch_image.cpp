#include "patches/patch_image.hpp"

#include "image/resample.hpp"
#include "image/rows.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

// Returns the mean of evenly spaced rows of `plane`.
float estimate_mean(const Plane& plane) {
  constexpr int max_row_count = 16;
  double total = 0;
  int row_count = 0;
  for (int y = 0; y < plane.height(); y += 1 + plane.height() / max_row_count, ++row_count) {
    total += array_kernels().sum(plane.row(y), plane.width());
  }
  return static_cast<float>(total / row_count / plane.width());
}

}  // namespace

void check_patch_size(int patch_size) {
  check_range("patch_size", patch_size, 1, max_patch_size);
  if (patch_size % 2 == 0) throw_invalid_argument("patch_size must be odd, got ", patch_size);
}

PatchImage::PatchImage(const Planes& colors, int patch_size, int thread_count)
    : size_(colors[0].size()),
      margin_(patch_size - 1),
      values_({3 * (size_.height + margin_), size_.width + margin_}),
      row_sums_(values_.height()) {
  const int radius = margin_ / 2, width = size_.width;

  for (int c = 0; c < 3; ++c) offsets_[c] = estimate_mean(colors[c]);
  for_each_row(values_.size(), cost::pass, thread_count, [&](int line) {
    const int c = line % 3, y = line / 3;
    float* interior = values_.row(line) + radius;
    array_kernels().affine(colors[c].row(reflect_index(y - radius, size_.height)), -offsets_[c], 1,
                           no_upper_bound, interior, width);
    for (int d = 1; d <= radius; ++d) {
      interior[-d] = interior[d];
      interior[width - 1 + d] = interior[width - 1 - d];
    }
    row_sums_[line] = array_kernels().sum(values_.row(line), width);
  });
}

}  // namespace popout::detail
