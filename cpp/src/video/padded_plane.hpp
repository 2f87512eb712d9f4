// Planes with a one-pixel border, so that vector loops can read each pixel's neighbors.
#pragma once

#include <array>

#include "image/resample.hpp"
#include "video/flow_kernels.hpp"

namespace popout::detail::video {

class PaddedPlane {
 public:
  PaddedPlane() = default;
  // The values are uninitialized.
  explicit PaddedPlane(Size size) : size_(size), values_(get_storage_size(size)) {}
  PaddedPlane(Size size, float value) : size_(size), values_(get_storage_size(size), value) {}
  // Resizes `source` to `size`, and replicates its edges into the border.
  PaddedPlane(ConstMapView source, Size size);

  Size size() const { return size_; }
  Extent extent() const { return {size_.height, size_.width}; }
  // Row and column indices start at -1.
  float* row(int y = 0) { return values_.row(y + 1) + 1; }
  const float* row(int y = 0) const { return values_.row(y + 1) + 1; }
  operator ConstMapView() const { return {row(), size_, size_.width + 2}; }

  // Replicates the edge pixels into the border.
  void fill_border();
  // Replaces every value, including the border, with min(value × gain + offset, max_value).
  void apply_gain(float gain, float offset = 0, float max_value = no_upper_bound);

 private:
  // The extra rows let a full vector be stored at any pixel.
  static Size get_storage_size(Size size) {
    return {size.height + 2 + 16 / (size.width + 2), size.width + 2};
  }

  Size size_;
  Plane values_;
};

using PaddedRgb = std::array<PaddedPlane, 3>;

inline ChannelPointers<const float> get_channels(const PaddedRgb& rgb) {
  return {{rgb[0].row(), rgb[1].row(), rgb[2].row()}};
}

// `rgb` is a Planes or a PaddedRgb.
template <class Rgb>
PaddedRgb resize_to_padded(const Rgb& rgb, Size size) {
  return {PaddedPlane(rgb[0], size), PaddedPlane(rgb[1], size), PaddedPlane(rgb[2], size)};
}

// Backward flow: the displacement, in pixels, from each pixel to its position in the previous
// frame.
struct FlowField {
  Displacement<float> data() { return {x.row(), y.row()}; }
  Displacement<const float> const_data() const { return {x.row(), y.row()}; }

  PaddedPlane x, y;
};

// Returns the plane whose pixel (y, x) is function(y, x).
template <class Function>
Plane generate_plane(Size size, Function function) {
  Plane plane(size);
  for (int y = 0; y < size.height; ++y) {
    float* __restrict row = plane.row(y);
    for (int x = 0; x < size.width; ++x) row[x] = function(y, x);
  }
  return plane;
}

// The border of the result is unspecified.
PaddedPlane box_blur_3x3(PaddedPlane plane);

// Pixel (y, x) of the result is pixel (y + dy, x + dx) of `plane`, clamped to its bounds.
PaddedPlane shift_plane(const PaddedPlane& plane, int dy, int dx);

// The mean absolute color difference, after two 3×3 box blurs.
PaddedPlane compute_color_error(const PaddedRgb& a, const PaddedRgb& b);

// The previous frame, warped onto the current one.
struct WarpedFrame {
  PaddedRgb rgb;
  PaddedPlane in_bounds;  // 1 where the flow points inside the previous frame, else 0
};

// A frame with interleaved channels, for bilinear sampling.
class RgbSampler {
 public:
  explicit RgbSampler(const PaddedRgb& rgb);
  // `flow` must have the size of the frame.
  WarpedFrame warp(const FlowField& flow) const;

 private:
  Plane pixels_;  // four floats per pixel, with an extra row and column
};

}  // namespace popout::detail::video
