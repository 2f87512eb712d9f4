#include <memory>

#include "composite_arguments.hpp"
#include "masks/cutout.hpp"
#include "result_call.hpp"
#include "runtime/threads.hpp"

namespace popout::bindings {
namespace {

// `values` has the keyword arguments that mask, compute_matte and cutout share.
template <class Options>
struct SegmentationCall : ResultCall<Options> {
  SegmentationCall(const py::array& pixels, const py::dict& values)
      : ResultCall<Options>(pixels, values["saliency"], values["threads"]) {
    this->options.keep = to_boxes(values["keep"].cast<InputBoxes>());
    this->options.remove = to_boxes(values["remove"].cast<InputBoxes>());
    read_argument("model", values["model"], this->options.model);
    bool return_confidence = false;
    read_argument("return_confidence", values["return_confidence"], return_confidence);
    if (return_confidence) confidence = 0;
  }

  double* get_confidence_pointer() { return confidence ? &*confidence : nullptr; }
  py::object make_result(const py::object& array) const {
    return confidence ? py::object(py::make_tuple(array, *confidence)) : array;
  }

  std::optional<double> confidence;
};

// Returns an array that owns the memory of `image`.
py::array move_to_array(Raster<Rgba> image) {
  auto owned = std::make_unique<Raster<Rgba>>(std::move(image));
  const py::capsule owner(owned.get(),
                          [](void* raster) { delete static_cast<Raster<Rgba>*>(raster); });
  const Raster<Rgba>& pixels = *owned.release();
  return py::array_t<std::uint8_t>({pixels.height(), pixels.width(), 4}, &pixels[0].r, owner);
}

template <class Value, void (*function)(const ImageView&, MaskView, const MaskOptions&, double*)>
py::object call_mask_function(const py::array& pixels, const py::dict& values) {
  SegmentationCall<MaskOptions> call(pixels, values);
  const Size size = call.image.view.size;
  py::array_t<Value> result({size.height, size.width});
  const MaskView out(reinterpret_cast<std::uint8_t*>(result.mutable_data()), size);
  call_without_gil(
      [&] { function(call.image.view, out, call.options, call.get_confidence_pointer()); });
  return call.make_result(result);
}

py::object call_cutout(const py::array& pixels, const py::dict& values,
                       const py::dict& composite_values, const py::object& trim,
                       std::optional<std::array<int, 2>> size, const py::object& margin,
                       std::optional<std::int64_t> pixel_limit) {
  SegmentationCall<CutoutOptions> call(pixels, values);
  CompositeOptions composite_options;
  const CompositeArguments composite_arguments(composite_values, composite_options);
  detail::set_composite_options(composite_options, call.options);
  read_argument("trim", trim, call.options.trim);
  read_argument("margin", margin, call.options.margin);
  if (size) call.options.size = Size{(*size)[1], (*size)[0]};

  auto [subject, background] = call_without_gil([&] {
    return detail::compute_cutout_layers(call.image.view, call.options,
                                         call.get_confidence_pointer(),
                                         pixel_limit.value_or(max_pixels));
  });
  // A transparent result is composited in place.
  std::optional<OutputImage> opaque_output;
  if (!background.empty()) opaque_output.emplace(subject.size(), true);
  call_without_gil([&subject = subject, &background = background, &opaque_output, &call] {
    detail::composite(subject, background, opaque_output ? opaque_output->pixels : subject,
                      detail::resolve_thread_count(call.options.threads));
  });
  return call.make_result(opaque_output ? py::array(opaque_output->array)
                                        : move_to_array(std::move(subject)));
}

const ModulePart part([](py::module_& module) {
  module.def("mask", call_mask_function<bool, mask>);
  module.def("compute_matte", call_mask_function<std::uint8_t, compute_matte>);
  module.def("cutout", call_cutout);
});

}  // namespace
}  // namespace popout::bindings
