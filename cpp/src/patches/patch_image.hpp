// The patches centered on all pixels of an image, stored as the image with reflect padding.
//
// The patch matrix would need 3·patch_size² floats per pixel, so it is never built. A patch's
// elements are ordered by row, column and channel.
#pragma once

#include <vector>

#include "image/plane.hpp"
#include "patches/patch_image_view.hpp"

namespace popout::detail {

// Throws unless `patch_size` is odd and in [1, `max_patch_size`].
void check_patch_size(int patch_size);

class PatchImage {
 public:
  // `patch_size` must be odd and at most the height and width of `colors`. An estimate of each
  // channel's mean is subtracted, which preserves distances and reduces rounding error.
  PatchImage(const Planes& colors, int patch_size, int thread_count);

  // The size without padding: there is one patch per pixel.
  Size size() const { return size_; }
  int patch_size() const { return margin_ + 1; }
  int margin() const { return margin_; }
  int dimension_count() const { return 3 * patch_size() * patch_size(); }

  // The estimated mean that was subtracted from `channel`.
  float get_offset(int channel) const { return offsets_[channel]; }

  // Row `y` of the padded image, in which the patch of pixel (y, x) starts at (y, x).
  const float* row(int channel, int y) const { return values_.row(3 * y + channel); }

  // The sum of the first size().width values of that row.
  double get_row_sum(int channel, int y) const { return row_sums_[3 * y + channel]; }

  PatchImageView view() const {
    return {values_.data(), size_.height + margin_, values_.width(), margin_};
  }

 private:
  Size size_;
  int margin_;
  Plane values_;
  std::vector<double> row_sums_;
  std::array<float, 3> offsets_;
};

}  // namespace popout::detail
