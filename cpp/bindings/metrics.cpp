// Bindings of the per-pixel loops of popout.metrics.
#include <tuple>

#include "arguments.hpp"
#include "image/resample.hpp"
#include "metrics/distribution_kernels.hpp"
#include "metrics/quadrant_histograms.hpp"
#include "metrics/weighted_errors.hpp"
#include "runtime/checks.hpp"

namespace popout::bindings {
namespace {

using detail::distribution_kernels;
using detail::throw_invalid_argument;

template <class T>
using ContiguousArray = py::array_t<T, py::array::c_style>;
using Bytes = ContiguousArray<std::uint8_t>;
using ScaledArray = std::tuple<py::array, double, double>;  // (values, shift, scale)

detail::MaskMetricInputs read_mask_metric_inputs(const Bytes& saliency, const Bytes& foreground,
                                                 const std::optional<Bytes>& ignore_mask) {
  detail::check_size("saliency", saliency.shape(0), saliency.shape(1));
  const Size size{static_cast<int>(saliency.shape(0)), static_cast<int>(saliency.shape(1))};
  const auto view = [&](const Bytes& plane) {
    if (plane.size() != size.pixels())
      throw_invalid_argument("saliency, foreground and ignore_mask must have one size");
    return detail::BytesView(plane.data(), size);
  };
  return {view(saliency), view(foreground), ignore_mask ? view(*ignore_mask) : detail::BytesView()};
}

detail::ScaledValues read_scaled_values(const ScaledArray& input, py::ssize_t count) {
  const auto& [values, shift, scale] = input;
  const bool is_double = py::isinstance<ContiguousArray<double>>(values);
  if (!(is_double || py::isinstance<ContiguousArray<float>>(values)) || !count ||
      values.size() != count) {
    throw_invalid_argument("the values must be C-contiguous float32 or float64 arrays of one size");
  }
  return {values.data(), is_double, shift, scale};
}

template <class Kernel, class... Args>
auto call_binary_kernel(Kernel kernel, const ScaledArray& a, const ScaledArray& b, Args... args) {
  const py::ssize_t count = std::get<0>(a).size();
  const auto first = read_scaled_values(a, count), second = read_scaled_values(b, count);
  return call_without_gil([&] { return kernel(first, second, args..., count); });
}

const ModulePart part([](py::module_& module) {
  module.def("compute_quadrant_histograms", [](const Bytes& saliency, const Bytes& foreground,
                                               const std::optional<Bytes>& ignore_mask) {
    const auto inputs = read_mask_metric_inputs(saliency, foreground, ignore_mask);
    py::array_t<double> counts({4, 2, 256});
    double* const out = counts.mutable_data();
    call_without_gil([&] { detail::compute_quadrant_histograms(inputs, out); });
    return counts;
  });
  module.def("compute_weighted_errors", [](const Bytes& saliency, const Bytes& foreground,
                                           const std::optional<Bytes>& ignore_mask,
                                           const ContiguousArray<float>& values) {
    if (values.size() != 256)
      throw_invalid_argument("values must have 256 entries, got ", values.size());
    const auto inputs = read_mask_metric_inputs(saliency, foreground, ignore_mask);
    const auto errors =
        call_without_gil([&] { return detail::compute_weighted_errors(inputs, values.data()); });
    return std::pair(errors.false_negatives, errors.false_positives);
  });
  module.def("compute_min_max_sum", [](const py::array& input) {
    const py::ssize_t count = input.size();
    const auto values = read_scaled_values({input, 0, 1}, count);
    const auto result =
        call_without_gil([&] { return distribution_kernels().compute_min_max_sum(values, count); });
    return std::tuple(result.min_value, result.max_value, result.sum);
  });
  module.def("sum_squares", [](const ScaledArray& input) {
    const py::ssize_t count = std::get<0>(input).size();
    const auto values = read_scaled_values(input, count);
    return call_without_gil([&] { return distribution_kernels().sum_squares(values, count); });
  });
  module.def("sum_products", [](const ScaledArray& a, const ScaledArray& b) {
    const auto sums = call_binary_kernel(distribution_kernels().sum_products, a, b);
    return std::tuple(sums.aa, sums.ab, sums.bb);
  });
  module.def("sum_minima", [](const ScaledArray& a, const ScaledArray& b) {
    return call_binary_kernel(distribution_kernels().sum_minima, a, b);
  });
  module.def("compute_kl_divergence", [](const ScaledArray& model, const ScaledArray& truth,
                                         double epsilon) {
    return call_binary_kernel(distribution_kernels().compute_kl_divergence, model, truth, epsilon);
  });
  module.def("gaussian_blur", [](const py::object& values, double sigma) {
    const InputMap map("values", values);
    const Map blurred = call_without_gil([&] { return detail::gaussian_blur(map.view, sigma); });
    return py::array_t<float>({blurred.height(), blurred.width()}, blurred.data());
  });
});

}  // namespace
}  // namespace popout::bindings
