// The compositing arguments and the output array of `cutout` and `Stream.cutout`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "arguments.hpp"
#include "compositing/composite.hpp"

namespace popout::bindings {

// Fills `options` from the result of Python's parse_composite_options, and keeps the background
// image alive.
class CompositeArguments {
 public:
  CompositeArguments(const py::dict& values, CompositeOptions& options) {
    if (const py::object color = values["background"]; !color.is_none()) {
      options.background = to_rgb(color);
    }
    if (const py::object pixels = values["background_image"]; !pixels.is_none()) {
      options.background_image = background_image_.emplace(pixels.cast<py::array>()).view;
    }
    options.outline_color = to_rgb(values["outline_color"]);
    const auto read = [&](const char* name, auto& field) {
      read_argument(name, values[name], field);
    };
    read("background_blur", options.background_blur);
    read("invert", options.invert);
    read("feather", options.feather);
    read("shadow", options.shadow);
    read("outline", options.outline);
  }

 private:
  static Rgb to_rgb(const py::object& color) {
    const auto [red, green, blue] = color.cast<std::array<std::uint8_t, 3>>();
    return {red, green, blue};
  }

  std::optional<Image> background_image_;
};

// A new H×W×3 array if `is_opaque`, otherwise H×W×4.
struct OutputImage {
  OutputImage(Size size, bool is_opaque)
      : array({size.height, size.width, is_opaque ? 3 : 4}),
        pixels(is_opaque ? detail::OutputPixels(get_view<Rgb>(size)) : get_view<Rgba>(size)) {}

  template <class Pixel>
  RasterView<Pixel> get_view(Size size) {
    return {reinterpret_cast<Pixel*>(array.mutable_data()), size};
  }

  py::array_t<std::uint8_t> array;
  detail::OutputPixels pixels;
};

}  // namespace popout::bindings
