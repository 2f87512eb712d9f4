// Conversion of video frames between YUV 4:2:0 planes and packed RGB, for `popout video`.
#include <algorithm>
#include <array>
#include <vector>

#include "arguments.hpp"
#include "video/yuv_kernels.hpp"

namespace popout::bindings {
namespace {

using Byte = std::uint8_t;
using Matrix = std::array<std::array<float, 4>, 3>;
using Planes = std::array<py::array, 3>;
using RgbArray = py::array_t<Byte, py::array::c_style>;

struct PlaneRows {
  Byte* data;
  py::ssize_t stride;

  Byte* operator[](py::ssize_t y) const { return data + y * stride; }
};

// Checks that `planes` are writable uint8 Y, U and V planes that match the H×W×3 `rgb`.
std::array<PlaneRows, 3> get_plane_rows(Planes& planes, const RgbArray& rgb) {
  bool is_valid = rgb.ndim() == 3 && rgb.shape(2) == 3 && rgb.size() > 0;
  std::array<PlaneRows, 3> rows{};
  for (int index = 0; index < 3 && is_valid; ++index) {
    py::array& plane = planes[index];
    const int scale = index == 0 ? 1 : 2;
    is_valid = py::isinstance<py::array_t<Byte>>(plane) && plane.ndim() == 2 &&
               plane.strides(1) == 1 && scale * plane.shape(0) == rgb.shape(0) &&
               scale * plane.shape(1) == rgb.shape(1);
    if (is_valid) rows[index] = {static_cast<Byte*>(plane.mutable_data()), plane.strides(0)};
  }
  if (!is_valid) throw py::value_error("planes must be the uint8 4:2:0 planes of an H×W×3 image");
  return rows;
}

detail::ColorTransform to_transform(const Matrix& matrix) {
  detail::ColorTransform transform;
  for (int index = 0; index < 3; ++index)
    std::copy_n(matrix[index].data(), 4, transform.rows[index]);
  return transform;
}

RgbArray convert_yuv420_to_rgb(Planes planes, const Matrix& matrix) {
  const py::ssize_t height = planes[0].shape(0), width = planes[0].shape(1);
  RgbArray rgb({height, width, py::ssize_t{3}});
  const auto rows = get_plane_rows(planes, rgb);
  const PlaneRows out{rgb.mutable_data(), 3 * width};
  call_without_gil([&] {
    const auto& [luma, u, v] = rows;
    const auto transform = to_transform(matrix);
    std::vector<float> scratch(2 * width + 2);
    for (py::ssize_t y = 0; y < height; ++y) {
      const py::ssize_t near_y = y / 2;
      const auto far_y = std::clamp<py::ssize_t>(near_y + (y % 2 ? 1 : -1), 0, height / 2 - 1);
      detail::yuv_kernels().convert_row_to_rgb(luma[y], {u[near_y], u[far_y]},
                                               {v[near_y], v[far_y]}, transform, scratch.data(),
                                               out[y], width);
    }
  });
  return rgb;
}

void convert_rgb_to_yuv420(const RgbArray& rgb, const Matrix& matrix, Planes planes) {
  const auto rows = get_plane_rows(planes, rgb);
  const py::ssize_t height = rgb.shape(0), width = rgb.shape(1);
  call_without_gil([&, pixels = rgb.data()] {
    const auto& [luma, u, v] = rows;
    const auto transform = to_transform(matrix);
    std::vector<float> scratch(2 * width + 2);
    for (py::ssize_t y = 0; y < height; y += 2) {
      const Byte* row = pixels + 3 * width * y;
      detail::yuv_kernels().convert_rows_to_yuv({row, row + 3 * width}, transform, scratch.data(),
                                                {luma[y], luma[y + 1]}, u[y / 2], v[y / 2], width);
    }
  });
}

const ModulePart part([](py::module_& module) {
  module.def("convert_yuv420_to_rgb", convert_yuv420_to_rgb);
  module.def("convert_rgb_to_yuv420", convert_rgb_to_yuv420);
});

}  // namespace
}  // namespace popout::bindings
