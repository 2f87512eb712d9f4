// The models' weights and forward passes. popout.reference reads the weights from here, so that a
// wheel contains them once; tests, benchmarks and training/export.py run the passes.
#include "arguments.hpp"
#include "models/accurate_model.hpp"
#include "models/embedded_weights.hpp"
#include "models/fast_model.hpp"

namespace popout::bindings {
namespace {

using namespace detail;
using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;

// `channels` is C×H×W, where C is 1 or 3.
Planes copy_to_planes(const Floats& channels) {
  const auto values = channels.unchecked<3>();
  Planes planes;
  for (int c = 0; c < values.shape(0); ++c) {
    Plane& plane = planes.at(c);
    plane = Plane({static_cast<int>(values.shape(1)), static_cast<int>(values.shape(2))});
    std::copy_n(channels.data() + c * plane.count(), plane.count(), plane.data());
  }
  return planes;
}

py::object copy_to_array(const Plane& plane) {
  if (plane.empty()) return py::none();
  return Floats({plane.height(), plane.width()}, plane.data());
}

// `weights` must outlive the result.
std::optional<nn::Bytes> view_weights(const std::optional<py::bytes>& weights) {
  if (!weights) return std::nullopt;
  return std::as_bytes(std::span(std::string_view(*weights)));
}

py::memoryview make_memoryview(nn::Bytes bytes) {
  return py::memoryview::from_memory(bytes.data(), static_cast<py::ssize_t>(bytes.size()));
}

py::tuple compute_fast_logits(const Floats& channels, Branches branches, int thread_count,
                              const std::optional<py::bytes>& weights) {
  const Planes rgb = copy_to_planes(channels);
  const std::optional<nn::Bytes> bytes = view_weights(weights);
  const Logits logits =
      call_without_gil([&] { return run_fast_model(rgb, branches, thread_count, bytes); });
  return py::make_tuple(copy_to_array(logits.subject), copy_to_array(logits.gaze),
                        copy_to_array(logits.heads), copy_to_array(logits.headlines));
}

py::object compute_accurate_logits(const Floats& channels, int thread_count,
                                   const std::optional<py::bytes>& weights) {
  const Planes rgb = copy_to_planes(channels);
  const std::optional<nn::Bytes> bytes = view_weights(weights);
  return copy_to_array(
      call_without_gil([&] { return run_accurate_model(rgb, thread_count, bytes); }));
}

const ModulePart part([](py::module_& module) {
  module.def("get_fast_weights", [] { return make_memoryview(get_fast_weights()); });
  module.def("get_accurate_weights", [] { return make_memoryview(get_accurate_weights()); });
  py::enum_<Branches>(module, "Branches")
      .value("subject", Branches::subject)
      .value("gaze", Branches::gaze)
      .value("all", Branches::all);
  module.def("run_fast_model", compute_fast_logits, py::arg("channels"), py::kw_only(),
             py::arg("branches") = Branches::all, py::arg("threads") = 1,
             py::arg("weights") = py::none());
  module.def("run_accurate_model", compute_accurate_logits, py::arg("channels"), py::kw_only(),
             py::arg("threads") = 1, py::arg("weights") = py::none());
});

}  // namespace
}  // namespace popout::bindings
