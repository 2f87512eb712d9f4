// popout/stages.hpp. python/popout/stages.py converts the arrays to the layouts that these accept.
#include "popout/stages.hpp"

#include <memory>

#include "arguments.hpp"
#include "runtime/checks.hpp"

namespace popout::bindings {
namespace {

using Floats = py::array_t<float, 0>;
using PackedFloats = py::array_t<float, py::array::c_style>;
using PackedDoubles = py::array_t<double, py::array::c_style>;
using Threads = std::optional<int>;

template <class T>
T convert_argument(const char* name, const py::handle& value) {
  T result{};
  read_argument(name, value, result);
  return result;
}

int get_extent(const char* name, const py::array& array, int axis) {
  if (array.shape(axis) > max_pixels) {
    detail::throw_invalid_argument(name, " must have at most ", max_pixels,
                                   " elements along an axis, got ", array.shape(axis));
  }
  return static_cast<int>(array.shape(axis));
}

stages::MatrixView view_matrix(const char* name, const Floats& array) {
  const auto get_stride = [&](int axis) {
    return array.shape(axis) == 1 ? 1 : array.strides(axis) / array.itemsize();
  };
  return {array.data(), get_extent(name, array, 0), get_extent(name, array, 1), get_stride(0),
          get_stride(1)};
}

stages::FloatImageView view_image(const PackedFloats& array) {
  return {.data = array.data(),
          .size = {get_extent("image", array, 0), get_extent("image", array, 1)},
          .channel_count = get_extent("image", array, 2)};
}

// Returns an array of `shape` that owns `container`, without copying its values.
template <class Container>
py::array move_to_array(Container& container, std::vector<py::ssize_t> shape) {
  auto owned = std::make_unique<Container>(std::move(container));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<Container*>(p); });
  return py::array(std::move(shape), owned.release()->data(), owner);
}

template <class T>
py::array to_array(Raster<T> matrix) {
  return move_to_array(matrix, {matrix.height(), matrix.width()});
}

template <class T>
py::array to_array(std::vector<T> values) {
  return move_to_array(values, {std::ssize(values)});
}

py::tuple to_tuple(stages::Pca pca) {
  return py::make_tuple(to_array(std::move(pca.mean)), to_array(std::move(pca.variances)),
                        to_array(std::move(pca.components)));
}

// Calls function(arguments..., threads) without the GIL.
template <class Function, class... Arguments>
auto call_stage(Function function, py::handle threads, const Arguments&... arguments) {
  const auto thread_count = convert_argument<Threads>("threads", threads);
  return call_without_gil([&] { return function(arguments..., thread_count); });
}

py::array unfold_patches(const PackedFloats& image, py::handle patch_size, py::handle stride,
                         py::handle pad, py::handle threads) {
  return to_array(call_stage(stages::unfold_patches, threads, view_image(image),
                             convert_argument<int>("patch_size", patch_size),
                             convert_argument<int>("stride", stride),
                             convert_argument<bool>("pad", pad)));
}

py::tuple compute_pca(const Floats& samples, py::handle variance, py::handle threads) {
  return to_tuple(call_stage(stages::compute_pca, threads, view_matrix("samples", samples),
                             convert_argument<double>("variance", variance)));
}

py::tuple compute_patch_pca(const PackedFloats& image, py::handle patch_size, py::handle variance,
                            py::handle threads) {
  return to_tuple(call_stage(stages::compute_patch_pca, threads, view_image(image),
                             convert_argument<int>("patch_size", patch_size),
                             convert_argument<double>("variance", variance)));
}

py::array compute_mahalanobis(const Floats& samples, const PackedDoubles& mean,
                              const PackedDoubles& variances, const PackedDoubles& components,
                              py::handle ridge, py::handle threads) {
  stages::Pca pca{.mean = {mean.data(), mean.data() + mean.size()},
                  .variances = {variances.data(), variances.data() + variances.size()},
                  .components = Raster<double>({get_extent("pca.components", components, 0),
                                                get_extent("pca.components", components, 1)})};
  std::copy_n(components.data(), components.size(), pca.components.data());
  return to_array(call_stage(stages::compute_mahalanobis, threads, view_matrix("samples", samples),
                             pca, convert_argument<double>("ridge", ridge)));
}

py::tuple project_2dpca(const Floats& patches, int height, int width, py::handle variance,
                        py::handle threads) {
  auto [features, left, right] =
      call_stage(stages::project_2dpca, threads, view_matrix("patches", patches),
                 Size{height, width}, convert_argument<double>("variance", variance));
  const std::vector<py::ssize_t> shape{features.height(), left.width(), right.width()};
  return py::make_tuple(move_to_array(features, shape), to_array(std::move(left)),
                        to_array(std::move(right)));
}

py::array compute_local_contrast(const Floats& features, const Floats& positions, py::handle sigma,
                                 py::handle threads) {
  return to_array(call_stage(stages::compute_local_contrast, threads,
                             view_matrix("features", features), view_matrix("positions", positions),
                             convert_argument<double>("sigma", sigma)));
}

py::array compute_normalized_cut(const Floats& features, py::handle cluster_count, py::handle exact,
                                 py::handle threads) {
  return to_array(call_stage(stages::compute_normalized_cut, threads,
                             view_matrix("features", features),
                             convert_argument<int>("cluster_count", cluster_count),
                             convert_argument<bool>("exact", exact)));
}

const ModulePart part([](py::module_& module) {
  module.def("unfold_patches", unfold_patches);
  module.def("compute_pca", compute_pca);
  module.def("compute_patch_pca", compute_patch_pca);
  module.def("compute_mahalanobis", compute_mahalanobis);
  module.def("project_2dpca", project_2dpca);
  module.def("compute_local_contrast", compute_local_contrast);
  module.def("compute_normalized_cut", compute_normalized_cut);
});

}  // namespace
}  // namespace popout::bindings
