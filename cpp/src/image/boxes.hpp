// Operations on boxes in image coordinates.
#pragma once

#include <algorithm>
#include <vector>

#include "popout/regions.hpp"

namespace popout::detail {

// Validates the argument `name`, and returns the nonempty intersections of `boxes` with the image.
std::vector<Box> clip_boxes(const char* name, const std::vector<Box>& boxes, Size image_size);

// Returns the bounding box of both. An empty `box` is ignored.
Box unite_boxes(Box box, Box other);

template <class T>
void fill_box(RasterView<T> grid, Box box, T value) {
  for (int y = box.top; y < box.bottom; ++y)
    std::fill_n(grid.row(y) + box.left, box.width(), value);
}

}  // namespace popout::detail
