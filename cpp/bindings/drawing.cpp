#include "arguments.hpp"
#include "compositing/composite.hpp"
#include "drawing/overlay.hpp"
#include "image/bytes.hpp"
#include "runtime/threads.hpp"

namespace popout::bindings {
namespace {

py::array draw_overlay(const py::array& pixels, const py::object& saliency,
                       const py::object& opacity_argument, const py::object& threads_argument) {
  const Image image(pixels);
  const InputMap map("saliency", saliency);
  double opacity = 0;
  std::optional<int> threads;
  read_argument("opacity", opacity_argument, opacity);
  read_argument("threads", threads_argument, threads);

  py::array_t<std::uint8_t> result({image.view.size.height, image.view.size.width, 3});
  std::uint8_t* rgb = result.mutable_data();
  call_without_gil([&] { detail::draw_overlay(image.view, map.view, opacity, threads, rgb); });
  return result;
}

py::array flatten(const py::array_t<std::uint8_t, py::array::c_style>& rgba,
                  std::array<std::uint8_t, 3> background_color, std::optional<int> threads) {
  const Image image(rgba);
  if (image.view.layout != Layout::rgba) throw py::value_error("rgba must have 4 channels");
  const Size size = image.view.size;
  py::array_t<std::uint8_t> result({size.height, size.width, 3});
  call_without_gil([&, out = result.mutable_data()] {
    detail::composite({static_cast<const Rgba*>(image.view.data), size},
                      detail::make_solid_background(
                          {background_color[0], background_color[1], background_color[2]}, size),
                      RasterView<Rgb>(reinterpret_cast<Rgb*>(out), size),
                      detail::resolve_thread_count(threads));
  });
  return result;
}

py::array to_uint8(const py::array& pixels) {
  const Image image(pixels);
  const int channels = channel_count(image.view.layout) % 2 == 0 ? 4 : 3;
  py::array_t<std::uint8_t> bytes({image.view.size.height, image.view.size.width, channels});
  call_without_gil([&, out = bytes.mutable_data()] {
    detail::read_bytes(detail::ImageReader(image.view, detail::NormalizationMode::display),
                       channels, out, 1);
  });
  return bytes;
}

const ModulePart part([](py::module_& module) {
  module.def("overlay", draw_overlay);
  module.def("flatten", flatten);
  module.def("to_uint8", to_uint8);
});

}  // namespace
}  // namespace popout::bindings
