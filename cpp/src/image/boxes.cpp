#include "image/boxes.hpp"

#include "runtime/checks.hpp"

namespace popout::detail {

std::vector<Box> clip_boxes(const char* name, const std::vector<Box>& boxes, Size image_size) {
  std::vector<Box> clipped_boxes;
  for (const Box box : boxes) {
    if (box.right < box.left || box.bottom < box.top) {
      throw_invalid_argument(name,
                             " must contain (left, top, right, bottom) boxes with right >= left "
                             "and bottom >= top, got (",
                             box.left, ", ", box.top, ", ", box.right, ", ", box.bottom,
                             "); the last two values are not a width and a height");
    }
    // A box with zero area selects the pixel that it touches.
    const auto is_outside = [](int begin, int end, int length) {
      return begin == end ? begin < 0 || begin > length : end <= 0 || begin >= length;
    };
    if (is_outside(box.left, box.right, image_size.width) ||
        is_outside(box.top, box.bottom, image_size.height)) {
      throw_invalid_argument(name, " boxes must be in pixels and overlap the image of width ",
                             image_size.width, " and height ", image_size.height, ", got (",
                             box.left, ", ", box.top, ", ", box.right, ", ", box.bottom, ")");
    }
    const int left = std::clamp(box.left, 0, image_size.width - 1);
    const int top = std::clamp(box.top, 0, image_size.height - 1);
    clipped_boxes.push_back({left, top, std::clamp(box.right, left + 1, image_size.width),
                             std::clamp(box.bottom, top + 1, image_size.height)});
  }
  return clipped_boxes;
}

Box unite_boxes(Box box, Box other) {
  if (box.width() == 0) return other;
  return {std::min(box.left, other.left), std::min(box.top, other.top),
          std::max(box.right, other.right), std::max(box.bottom, other.bottom)};
}

}  // namespace popout::detail
