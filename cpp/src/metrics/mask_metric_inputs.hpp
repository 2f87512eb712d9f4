// The inputs of the metrics that compare a saliency map with a ground-truth mask.
#pragma once

#include <cstdint>

#include "popout/image.hpp"

namespace popout::detail {

using BytesView = RasterView<const std::uint8_t>;

// Three planes of equal size.
struct MaskMetricInputs {
  BytesView saliency;
  BytesView foreground;   // Nonzero at the ground truth's foreground pixels.
  BytesView ignore_mask;  // Nonzero at unlabeled pixels, which no metric counts. May be null.
};

}  // namespace popout::detail
