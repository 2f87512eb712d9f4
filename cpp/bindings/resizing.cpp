#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "arguments.hpp"
#include "image/resize_lanczos.hpp"
#include "runtime/threads.hpp"

namespace popout::bindings {
namespace {

// `area` is (left, top, right, bottom), and `size` is (width, height). The result is H×W×C.
py::array resize_lanczos(const py::array& pixels, std::array<double, 4> area,
                         std::array<int, 2> size, std::optional<int> threads) {
  const Image image(pixels);
  const ImageView& view = image.view;
  const int channels = channel_count(view.layout);
  const bool is_packed = (view.pixel_stride == channels || view.size.width == 1) &&
                         (view.channel_stride == 1 || channels == 1);
  if (view.element != Element::uint8 || !is_packed) {
    throw py::value_error("pixels must be uint8, and contiguous within each row");
  }
  const detail::Interval columns{area[0], area[2]}, rows{area[1], area[3]};
  const auto is_valid = [](detail::Interval interval, int length) {
    return 0 <= interval.begin && interval.begin < interval.end && interval.end <= length;
  };
  if (!is_valid(columns, view.size.width) || !is_valid(rows, view.size.height)) {
    throw py::value_error("area must be nonempty and inside the image");
  }
  const auto [width, height] = size;
  if (std::min(width, height) < 1 ||
      std::max(width, view.size.width) > std::numeric_limits<int>::max() / 8) {
    throw py::value_error("size must be positive, and a row must have under 2^28 pixels");
  }
  const Size output_size{height, width};
  py::array_t<std::uint8_t> result({height, width, channels});
  call_without_gil([&, out = result.mutable_data()] {
    detail::resize_lanczos(view, rows, columns, output_size, out,
                           detail::resolve_thread_count(threads));
  });
  return result;
}

const ModulePart part([](py::module_& module) { module.def("resize_lanczos", resize_lanczos); });

}  // namespace
}  // namespace popout::bindings
