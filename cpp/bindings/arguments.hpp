// Conversion of arrays and keyword options between Python and the core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "gil.hpp"
#include "popout/maps.hpp"

namespace popout::bindings {

namespace py = pybind11;

// Each binding file defines one instance at namespace scope, which registers its functions.
struct ModulePart {
  explicit ModulePart(void (*add)(py::module_&)) { get_registry().push_back(add); }
  static std::vector<void (*)(py::module_&)>& get_registry();
};

// An ImageView of a NumPy array, with a reference that keeps the array alive.
struct Image {
  explicit Image(const py::array& pixels);

  py::array owner;
  ImageView view;
};

// A 2-D array-like as C-contiguous float32. It is copied only if it has another dtype or layout.
struct InputMap {
  InputMap(const char* name, const py::handle& values);

  py::array_t<float, py::array::c_style | py::array::forcecast> owner;
  ConstMapView view;
};

// A new array for the core to fill.
struct OutputMap {
  explicit OutputMap(Size size)
      : array({size.height, size.width}), view(array.mutable_data(), size) {}

  py::array_t<float> array;
  MapView view;
};

// `shape` is (height, width), or None for the image's own size.
Size read_map_size(const py::handle& shape, Size image);

// Describes the Python values that convert to T, for error messages.
template <class T>
struct Expected {
  static std::string describe() {
    if constexpr (std::is_same_v<T, bool>) {
      return "True or False";
    } else if constexpr (std::is_integral_v<T>) {
      return "an integer in [" + std::to_string(std::numeric_limits<T>::min()) + ", " +
             std::to_string(std::numeric_limits<T>::max()) + "]";
    } else {
      return "a number";
    }
  }
};
template <class T>
struct Expected<std::optional<T>> {
  static std::string describe() { return Expected<T>::describe() + " or None"; }
};
template <class T>
struct Expected<std::vector<T>> {
  static std::string describe() {
    return "a sequence in which each item is " + Expected<T>::describe();
  }
};

[[noreturn]] void throw_type_error(const char* name, const py::handle& value,
                                   const std::string& expected);

template <class T>
void read_argument(const char* name, const py::handle& value, T& target) {
  py::detail::make_caster<T> caster;
  if (!caster.load(value, /*convert=*/!std::is_same_v<T, bool>))
    throw_type_error(name, value, Expected<T>::describe());
  target = py::detail::cast_op<T>(std::move(caster));
}
void read_argument(const char* name, const py::handle& value, ColorSpace& target);
void read_argument(const char* name, const py::handle& value, Model& target);

template <class T>
py::object to_python(const T& value) {
  return py::cast(value);
}
py::object to_python(ColorSpace value);
py::object to_python(Model value);

// Specialize with `static void for_each(Options& options, Visit visit)`, which calls
// visit("name", options.name) for every field.
template <class Options>
struct Fields;

template <class Options>
Options read_options(const py::dict& kwargs) {
  Options options;
  py::dict unknown = kwargs.attr("copy")();
  Fields<Options>::for_each(options, [&](const char* name, auto& field) {
    if (unknown.contains(name)) read_argument(name, unknown.attr("pop")(name), field);
  });
  for (const auto& item : unknown) {
    throw py::type_error("unknown option " + std::string(py::repr(item.first)));
  }
  return options;
}

// Publishes the struct's defaults as _core.defaults[name], which a test compares with Python's.
template <class Options>
void publish_defaults(py::module_& module, const char* name) {
  Options options;
  py::dict defaults;
  Fields<Options>::for_each(
      options, [&](const char* key, auto& field) { defaults[key] = to_python(field); });
  module.attr("defaults")[name] = defaults;
}

}  // namespace popout::bindings
