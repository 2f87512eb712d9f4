// The arguments that masks and crops share, with the owners of their memory.
#pragma once

#include <array>

#include "arguments.hpp"
#include "popout/regions.hpp"

namespace popout::bindings {

template <class Options>
struct ResultCall {
  ResultCall(const py::array& pixels, const py::object& saliency, const py::object& threads)
      : image(pixels) {
    if (!saliency.is_none()) options.saliency = map.emplace("saliency", saliency).view;
    read_argument("threads", threads, options.threads);
  }

  Image image;
  std::optional<InputMap> map;
  Options options;
};

using InputBoxes = std::vector<std::array<int, 4>>;

inline std::vector<Box> to_boxes(const InputBoxes& coordinates) {
  std::vector<Box> boxes;
  for (const auto& [left, top, right, bottom] : coordinates)
    boxes.push_back({left, top, right, bottom});
  return boxes;
}

}  // namespace popout::bindings
