#include "arguments.hpp"

#include <array>

#include "runtime/checks.hpp"

namespace popout::bindings {
namespace {

using detail::throw_invalid_argument;

std::string format_shape(const py::array& array) { return py::repr(array.attr("shape")); }

void check_real_dtype(const char* name, const py::array& array) {
  if (std::string("buif").find(array.dtype().kind()) != std::string::npos) return;
  throw py::type_error(std::string(name) + " must contain real numbers, got dtype " +
                       std::string(py::str(array.dtype())));
}

Size make_checked_size(const char* name, std::int64_t height, std::int64_t width) {
  detail::check_size(name, height, width);
  return {static_cast<int>(height), static_cast<int>(width)};
}

Layout get_layout(const py::array& pixels) {
  constexpr Layout layouts[] = {Layout::grey, Layout::grey_alpha, Layout::rgb, Layout::rgba};
  if (pixels.ndim() == 2) return Layout::grey;
  if (pixels.ndim() == 3 && pixels.shape(2) >= 1 && pixels.shape(2) <= 4)
    return layouts[pixels.shape(2) - 1];
  throw_invalid_argument("image must be H×W or H×W×C with C in [1, 4], got shape ",
                         format_shape(pixels),
                         pixels.ndim() == 4 ? "; pass a batch one image at a time" : "");
}

Element get_element(const py::dtype& type) {
  const auto select_by_size = [&](std::array<Element, 4> choices) {
    return choices[type.itemsize() == 8 ? 3 : type.itemsize() / 2];
  };
  using E = Element;
  if (type.kind() == 'b') return E::boolean;
  if (type.kind() == 'u') return select_by_size({E::uint8, E::uint16, E::uint32, E::uint64});
  if (type.kind() == 'i') return select_by_size({E::int8, E::int16, E::int32, E::int64});
  return select_by_size({E::float16, E::float16, E::float32, E::float64});
}

template <class Enum>
Enum read_enum(const char* name, const py::handle& value, Enum first, Enum second) {
  const std::string choices = py::str("{!r} or {!r}").format(to_python(first), to_python(second));
  if (!py::isinstance<py::str>(value)) throw_type_error(name, value, choices);
  if (value.equal(to_python(first))) return first;
  if (value.equal(to_python(second))) return second;
  throw_invalid_argument(name, " must be ", choices, ", got ", std::string(py::repr(value)));
}

}  // namespace

Image::Image(const py::array& pixels) : owner(pixels) {
  check_real_dtype("image", owner);
  view.layout = get_layout(owner);
  view.size = make_checked_size("image", owner.shape(0), owner.shape(1));
  // The core reads any alignment, but not long doubles or non-native byte order.
  if (owner.itemsize() > 8) owner = owner.attr("astype")("float64");
  if (!owner.dtype().attr("isnative").cast<bool>()) {
    owner = owner.attr("astype")(owner.dtype().attr("newbyteorder")());
  }
  view.element = get_element(owner.dtype());
  view.data = owner.data();
  view.row_stride = owner.strides(0);
  view.pixel_stride = owner.strides(1);
  view.channel_stride = owner.ndim() == 3 ? owner.strides(2) : 0;
}

InputMap::InputMap(const char* name, const py::handle& values) {
  const py::module_ numpy = py::module_::import("numpy");
  const py::array array = numpy.attr("asarray")(values);
  check_real_dtype(name, array);
  if (array.ndim() != 2)
    throw_invalid_argument(name, " must be H×W, got shape ", format_shape(array));
  const Size size = make_checked_size(name, array.shape(0), array.shape(1));
  owner = numpy.attr("require")(array, "float32", py::make_tuple("C", "A"));
  view = {owner.data(), size};
}

Size read_map_size(const py::handle& shape, Size image) {
  if (shape.is_none()) return image;
  std::vector<std::int64_t> dimensions;
  read_argument("shape", shape, dimensions);
  if (dimensions.size() != 2)
    throw_invalid_argument("shape must be (height, width), got ", std::string(py::repr(shape)));
  return make_checked_size("shape", dimensions[0], dimensions[1]);
}

void throw_type_error(const char* name, const py::handle& value, const std::string& expected) {
  const std::string value_repr = py::str(py::module_::import("reprlib").attr("repr")(value));
  throw py::type_error(std::string(name) + " must be " + expected + ", got " + value_repr);
}

void read_argument(const char* name, const py::handle& value, ColorSpace& target) {
  target = read_enum(name, value, ColorSpace::rgb, ColorSpace::lab);
}

void read_argument(const char* name, const py::handle& value, Model& target) {
  target = read_enum(name, value, Model::fast, Model::accurate);
}

py::object to_python(Model value) { return py::str(value == Model::fast ? "fast" : "accurate"); }

py::object to_python(ColorSpace value) { return py::str(value == ColorSpace::lab ? "lab" : "rgb"); }

}  // namespace popout::bindings
