#include "crops/window_scores.hpp"
#include "result_call.hpp"

namespace popout::bindings {
namespace {

py::tuple to_tuple(Box box) { return py::make_tuple(box.left, box.top, box.right, box.bottom); }

py::list to_list(const std::vector<Region>& regions) {
  py::list results;
  for (const Region& region : regions)
    results.append(py::make_tuple(to_tuple(region.box), region.score));
  return results;
}

py::array call_crop_map(const py::array& pixels, const py::object& threads) {
  const Image image(pixels);
  CropMapOptions options;
  read_argument("threads", threads, options.threads);
  const Map map = call_without_gil([&] { return crop_map(image.view, options); });
  return py::array_t<float>({map.height(), map.width()}, map.data());
}

py::tuple call_crop_box(const py::array& pixels, const py::object& aspect,
                        const py::object& saliency, const InputBoxes& keep, const py::object& tight,
                        const InputBoxes& heads, const py::object& threads) {
  ResultCall<CropOptions> call(pixels, saliency, threads);
  double ratio = 0;
  read_argument("aspect", aspect, ratio);
  read_argument("tight", tight, call.options.tight);
  call.options.keep = to_boxes(keep);
  for (const Box head : to_boxes(heads)) call.options.head = head;
  return to_tuple(call_without_gil([&] { return crop_box(call.image.view, ratio, call.options); }));
}

py::tuple call_focal_point(const py::array& pixels, const py::object& saliency,
                           const py::object& threads) {
  const ResultCall<FocalPointOptions> call(pixels, saliency, threads);
  const Point point = call_without_gil([&] { return focal_point(call.image.view, call.options); });
  return py::make_tuple(point.x, point.y);
}

py::list call_regions(const py::array& pixels, const py::object& saliency,
                      const py::object& threshold, const py::object& min_area,
                      const py::object& model, const py::object& threads) {
  ResultCall<RegionsOptions> call(pixels, saliency, threads);
  read_argument("threshold", threshold, call.options.threshold);
  read_argument("min_area", min_area, call.options.min_area);
  read_argument("model", model, call.options.model);
  return to_list(call_without_gil([&] { return regions(call.image.view, call.options); }));
}

py::list call_detect_heads(const py::array& pixels, const py::object& threads) {
  const Image image(pixels);
  HeadOptions options;
  read_argument("threads", threads, options.threads);
  return to_list(call_without_gil([&] { return detect_heads(image.view, options); }));
}

std::vector<double> call_score_windows(const py::object& map, double length, int position_count) {
  return detail::score_windows(InputMap("crop_map", map).view, length, position_count);
}

const ModulePart part([](py::module_& module) {
  module.def("crop_map", call_crop_map);
  module.def("crop_box", call_crop_box);
  module.def("focal_point", call_focal_point);
  module.def("regions", call_regions);
  module.def("detect_heads", call_detect_heads);
  module.def("score_windows", call_score_windows);
  module.attr("defaults")["regions"] =
      py::dict(py::arg("threshold") = RegionsOptions{}.threshold,
               py::arg("min_area") = RegionsOptions{}.min_area,
               py::arg("model") = to_python(RegionsOptions{}.model));
});

}  // namespace
}  // namespace popout::bindings
