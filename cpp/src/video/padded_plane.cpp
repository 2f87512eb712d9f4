#include "video/padded_plane.hpp"

#include <algorithm>
#include <utility>

#include "image/borders.hpp"

namespace popout::detail::video {

PaddedPlane::PaddedPlane(ConstMapView source, Size size) : PaddedPlane(size) {
  resize_into(source, {row(), size, size.width + 2});
  fill_border();
}

void PaddedPlane::fill_border() { detail::fill_border({row(), size_, size_.width + 2}); }

void PaddedPlane::apply_gain(float gain, float offset, float max_value) {
  array_kernels().affine(values_.data(), offset / gain, gain, max_value, values_.data(),
                         values_.row(size_.height + 2) - values_.data());
}

PaddedPlane box_blur_3x3(PaddedPlane plane) {
  plane.fill_border();
  PaddedPlane out(plane.size());
  flow_kernels().box_blur(plane.extent(), plane.row(), out.row());
  return out;
}

PaddedPlane shift_plane(const PaddedPlane& plane, int dy, int dx) {
  const auto [height, width] = plane.size();
  const int begin = std::clamp(-dx, 0, width), end = std::clamp(width - dx, 0, width);
  PaddedPlane out(plane.size());
  for (int y = 0; y < height; ++y) {
    const float* source = plane.row(std::clamp(y + dy, 0, height - 1));
    float* destination = out.row(y);
    std::fill(destination, destination + begin, source[0]);
    if (begin < end) std::copy(source + begin + dx, source + end + dx, destination + begin);
    std::fill(destination + end, destination + width, source[width - 1]);
  }
  out.fill_border();
  return out;
}

PaddedPlane compute_color_error(const PaddedRgb& a, const PaddedRgb& b) {
  PaddedPlane difference(a[0].size());
  flow_kernels().compute_difference(a[0].extent(), get_channels(a), get_channels(b),
                                    difference.row());
  return box_blur_3x3(box_blur_3x3(std::move(difference)));
}

RgbSampler::RgbSampler(const PaddedRgb& rgb)
    : pixels_({rgb[0].size().height + 1, 4 * (rgb[0].size().width + 2)}) {
  for (int y = 0; y < pixels_.height(); ++y) {
    const float *red = rgb[0].row(y), *green = rgb[1].row(y), *blue = rgb[2].row(y);
    float* __restrict pixel = pixels_.row(y);
    for (int x = 0, width = rgb[0].size().width; x <= width; ++x, pixel += 4) {
      pixel[0] = red[x];
      pixel[1] = green[x];
      pixel[2] = blue[x];
      pixel[3] = 0;
    }
  }
}

WarpedFrame RgbSampler::warp(const FlowField& flow) const {
  const Size size = flow.x.size();
  WarpedFrame warped{{PaddedPlane(size), PaddedPlane(size), PaddedPlane(size)}, PaddedPlane(size)};
  auto& [red, green, blue] = warped.rgb;
  flow_kernels().warp_rgb(flow.x.extent(), pixels_.data(), flow.const_data(),
                          {{red.row(), green.row(), blue.row()}}, warped.in_bounds.row());
  for (PaddedPlane* plane : {&red, &green, &blue, &warped.in_bounds}) plane->fill_border();
  return warped;
}

}  // namespace popout::detail::video
