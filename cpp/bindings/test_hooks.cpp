// Bindings of internal functions that only tests and benchmarks call.
#include "arguments.hpp"
#include "image/color.hpp"
#include "image/working_image.hpp"
#include "masks/min_cut.hpp"

namespace popout::bindings {
namespace {

using namespace detail;
using Floats = py::array_t<float, py::array::forcecast>;

Planes split_channels(const Floats& colors) {
  const auto values = colors.unchecked<3>();
  Planes planes;
  for (int c = 0; c < values.shape(2); ++c) {
    planes.at(c) = Plane({static_cast<int>(values.shape(0)), static_cast<int>(values.shape(1))});
    for (int y = 0; y < values.shape(0); ++y) {
      for (int x = 0; x < values.shape(1); ++x) planes[c](y, x) = values(y, x, c);
    }
  }
  return planes;
}

Floats copy_to_array(ConstMapView map) {
  return Floats({map.size.height, map.size.width}, {map.stride * 4, std::ptrdiff_t{4}}, map.data);
}

py::object copy_to_array(const Planes& planes) {
  return py::module_::import("numpy").attr("dstack")(
      py::make_tuple(copy_to_array(planes[0]), copy_to_array(planes[1]), copy_to_array(planes[2])));
}

// `edge_capacities` is H×W×4: to the left, upper left, upper and upper right neighbor.
py::array solve_min_cut(const py::array_t<int>& terminal_capacities,
                        const py::array_t<int>& edge_capacities) {
  const int height = static_cast<int>(terminal_capacities.shape(0)),
            width = static_cast<int>(terminal_capacities.shape(1));
  MinCut graph(terminal_capacities.size());
  for (int y = 0, id = 1; y < height; ++y) {
    for (int x = 0; x < width; ++x, ++id) {
      graph.set_terminal_capacity(id, terminal_capacities.at(y, x));
      for (int d = 0; d < 4; ++d) {
        const int v = y - (d > 0), u = x + (d > 0 ? d - 2 : -1);
        if (v >= 0 && u >= 0 && u < width)
          graph.add_edge(id, d, v * width + u + 1, edge_capacities.at(y, x, d));
      }
    }
  }
  graph.solve();
  py::array_t<bool> is_source({height, width});
  for (int i = 0; i < height * width; ++i)
    is_source.mutable_data()[i] = graph.is_on_source_side(i + 1);
  return is_source;
}

const ModulePart part([](py::module_& module) {
  py::module_ test_hooks = module.def_submodule("test_hooks");
  test_hooks.def("min_cut", solve_min_cut);
  test_hooks.def("working_image", [](const py::array& pixels,
                                     std::optional<std::int64_t> work_pixels) {
    const Image image(pixels);
    return copy_to_array(make_working_image(ImageReader(image.view),
                                            compute_working_size(image.view.size, work_pixels), 1)
                             .rgb);
  });
  test_hooks.def("to_lab", [](const Floats& rgb) {
    Planes colors = split_channels(rgb);
    convert_to_lab(colors);
    return copy_to_array(colors);
  });
  test_hooks.def("resize", [](const py::object& map, const py::object& shape) {
    return copy_to_array(resize(InputMap("map", map).view, read_map_size(shape, {})));
  });
  test_hooks.def("gaussian_blur", [](const py::object& map, double sigma) {
    return copy_to_array(gaussian_blur(InputMap("map", map).view, sigma));
  });
});

}  // namespace
}  // namespace popout::bindings
