// The pixels that a model is confident of, which a cut must not change.
#pragma once

#include "masks/labels.hpp"

namespace popout::detail {

struct TrimapOptions {
  // Within this distance of the contour, only parts too thin to have an interior are known, so that
  // a cut can move the contour but cannot delete a part or close a gap.
  int radius;
  float threshold;  // A pixel is confident if its absolute log-odds exceed this.
  // A wire narrower than the map's pixels is never confident. Its ridge is known above this.
  float ridge_threshold;
};

// Returns 0 or 1 for known pixels, and `unknown_bit` for the others.
Mask make_trimap(const Map& log_odds, TrimapOptions options, int thread_count = 1);

// Copies the known labels of `trimap`, which may be empty, into `labels`.
void apply_trimap(const Mask& trimap, MaskView labels);

}  // namespace popout::detail
