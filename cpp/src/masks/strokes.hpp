// The caller's `keep` and `remove` boxes, which correct a mask as brush strokes would.
#pragma once

#include <vector>

#include "masks/pyramid_cut.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

struct Strokes {
  Strokes() = default;
  Strokes(const std::vector<Box>& keep_boxes, const std::vector<Box>& remove_boxes,
          Size image_size);

  bool empty() const { return keep.empty() && remove.empty(); }

  std::vector<Box> keep, remove;  // Clipped to the image, and not empty.
};

// Grows each box over the object under it, in the finished `labels` of level 0. `keep` only adds
// foreground and `remove` only deletes it, and neither changes a label far from its region.
void apply_strokes(const Strokes& strokes, const ImageLevels& levels, MaskView labels,
                   int thread_count);

}  // namespace popout::detail
