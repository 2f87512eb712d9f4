#include <algorithm>
#include <span>
#include <string_view>

#include "image/statistics.hpp"
#include "map_options.hpp"
#include "maps/methods.hpp"
#include "maps/saliency_input.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout::bindings {
namespace {

// Calls visit(default options) for each method.
template <class Visit, class... Options>
void for_each_method(Visit visit, const std::variant<Options...>&) {
  (visit(Options{}), ...);
}

// Validates the `out` argument, which must match the result exactly.
py::array check_output_array(const py::object& out, const std::vector<py::ssize_t>& shape) {
  if (!py::isinstance<py::array>(out)) throw_type_error("out", out, "a NumPy array");
  const py::array array = out;
  if (!array.dtype().equal(py::dtype::of<float>())) {
    throw py::type_error(py::str("out must have dtype float32, got {}").format(array.dtype()));
  }
  if (!std::ranges::equal(shape, std::span(array.shape(), array.ndim()))) {
    throw py::value_error(py::str("out must have shape {}, got {}")
                              .format(py::tuple(py::cast(shape)), array.attr("shape")));
  }
  if (!array.writeable()) throw py::value_error("out must be writable, got a read-only array");
  return array;
}

// The core writes packed rows, and may read an image after it has begun to write the map.
bool can_write_directly(const py::array& out, const std::vector<Image>& images) {
  const py::object may_share_memory = py::module_::import("numpy").attr("may_share_memory");
  return out.attr("flags").attr("carray").cast<bool>() &&
         std::ranges::none_of(images, [&](const Image& image) {
           return may_share_memory(out, image.owner).cast<bool>();
         });
}

// Writes one packed map of `size` per image to `maps`, with one image per thread.
template <class Options>
void compute_batch(const std::vector<Image>& images, float* maps, Size size,
                   const Options& options) {
  const int count = static_cast<int>(images.size());
  const int thread_count = detail::resolve_thread_count(options.threads);
  detail::parallel_for(count, thread_count, [&](int index, int) {
    Options image_options = options;
    // Threads that find no image left help with the last ones.
    image_options.threads = count - index < thread_count ? thread_count : 1;
    try {
      Fields<Options>::function(images[index].view, {maps + index * size.pixels(), size},
                                image_options);
    } catch (const std::invalid_argument& error) {
      constexpr std::string_view name = "image";
      const std::string_view message = error.what();
      if (count == 1 || !message.starts_with(name)) throw;
      detail::throw_invalid_argument(name, "[", index, "]", message.substr(name.size()));
    }
  });
}

// `pixels` is one image, or a nonempty list of images of one size.
py::object compute_saliency(const std::string& method, const py::object& pixels,
                            const py::object& shape, const py::object& out,
                            const py::kwargs& kwargs) {
  const bool is_batch = py::isinstance<py::list>(pixels);
  std::vector<Image> images;
  for (const py::handle image : is_batch ? pixels : py::object(py::make_tuple(pixels))) {
    images.emplace_back(image.cast<py::array>());
  }
  const MethodOptions options = read_method(method, kwargs);
  const Size size = read_map_size(shape, images.at(0).view.size);
  std::vector<py::ssize_t> result_shape{size.height, size.width};
  if (is_batch) result_shape.insert(result_shape.begin(), std::ssize(images));

  const bool is_direct =
      !out.is_none() && can_write_directly(check_output_array(out, result_shape), images);
  py::array maps = is_direct ? py::array(out) : py::array(py::array_t<float>(result_shape));
  float* const data = static_cast<float*>(maps.mutable_data());
  call_without_gil([&] {
    std::visit([&](const auto& typed_options) { compute_batch(images, data, size, typed_options); },
               options);
  });
  if (out.is_none()) return maps;
  if (!is_direct) out[py::ellipsis()] = maps;
  return out;
}

void validate_method_options(const std::string& method, const py::kwargs& kwargs) {
  std::visit([](const auto& options) { detail::validate_options(options); },
             read_method(method, kwargs));
}

float compute_otsu_threshold(const py::object& values) {
  const InputMap map("saliency", values);
  return detail::compute_otsu_threshold(
      map.view, detail::compute_min_max(detail::validate_saliency(map.view)));
}

const ModulePart part([](py::module_& module) {
  module.def("saliency", compute_saliency);
  module.def("validate_options", validate_method_options);
  module.def("otsu_threshold", compute_otsu_threshold);
  module.attr("default_work_pixels") = default_work_pixels;
  const auto publish = [&](auto defaults) {
    publish_defaults<decltype(defaults)>(module, Fields<decltype(defaults)>::name);
  };
  for_each_method(publish, MethodOptions{});
});

}  // namespace

MethodOptions read_method(const std::string& method, const py::dict& kwargs) {
  std::optional<MethodOptions> options;
  const auto read = [&](auto defaults) {
    using Options = decltype(defaults);
    if (method == Fields<Options>::name) options = read_options<Options>(kwargs);
  };
  for_each_method(read, MethodOptions{});
  if (!options) detail::throw_invalid_argument("unknown method '", method, "'");
  return *options;
}

}  // namespace popout::bindings
