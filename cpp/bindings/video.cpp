#include <mutex>

#include "composite_arguments.hpp"
#include "map_options.hpp"
#include "popout/stream.hpp"

namespace popout::bindings {
namespace {

// Serializes calls from Python threads. Each waits without the GIL, which the lock's owner needs in
// order to return.
class SynchronizedStream {
 public:
  SynchronizedStream(const std::string& method, const py::object& shape, const py::kwargs& kwargs)
      : stream_(read_method(method, kwargs)) {
    if (!shape.is_none()) shape_ = read_map_size(shape, {});
  }

  py::array update(const py::array& pixels) {
    const Image image(pixels);
    const OutputMap map(shape_.value_or(image.view.size));
    call_with_lock([&] { stream_.update(image.view, map.view); });
    return map.array;
  }

  py::tuple update_with_crop_map(const py::array& pixels) {
    const Image image(pixels);
    const OutputMap map(shape_.value_or(image.view.size));
    const Map crop_map =
        call_with_lock([&] { return stream_.update_with_crop_map(image.view, map.view); });
    return py::make_tuple(
        map.array, py::array_t<float>({crop_map.height(), crop_map.width()}, crop_map.data()));
  }

  py::array cutout(const py::array& pixels, const py::dict& values) {
    const Image image(pixels);
    CompositeOptions options;
    const CompositeArguments arguments(values, options);
    const Size size = image.view.size;
    const bool is_opaque = detail::has_background(options);
    OutputImage out(size, is_opaque);
    const auto write = [&](auto view) {
      call_with_lock([&] { stream_.cutout(image.view, view, options); });
    };
    is_opaque ? write(out.get_view<Rgb>(size)) : write(out.get_view<Rgba>(size));
    return out.array;
  }

  void reset() {
    call_with_lock([&] { stream_.reset(); });
  }

  bool new_scene() {
    return call_with_lock([&] { return stream_.new_scene(); });
  }

 private:
  template <class Function>
  std::invoke_result_t<Function> call_with_lock(Function function) {
    return call_without_gil([&] {
      const std::lock_guard lock(mutex_);
      return function();
    });
  }

  Stream stream_;
  std::optional<Size> shape_;
  std::mutex mutex_;
};

const ModulePart part([](py::module_& module) {
  py::class_<SynchronizedStream>(module, "Stream")
      .def(py::init<const std::string&, const py::object&, const py::kwargs&>())
      .def("update", &SynchronizedStream::update)
      .def("update_with_crop_map", &SynchronizedStream::update_with_crop_map)
      .def("cutout", &SynchronizedStream::cutout)
      .def("reset", &SynchronizedStream::reset)
      .def("new_scene", &SynchronizedStream::new_scene);
});

}  // namespace
}  // namespace popout::bindings
