// Iterative GrabCut (Rother, Kolmogorov and Blake, 2004) on one small image.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

// The unary terms are the color log ratio + prior_weight × the prior log-odds + bias.
struct GrabCutWeights {
  float prior_weight, bias;
  // Multiplied by sqrt(the subject's area), so that the subject's size does not change its shape.
  float smoothness;
};

// Returns 0 or 1 for each pixel. The known labels of `trimap`, which
// may be empty, never change. `log_odds` has the size of `image`.
Mask run_grabcut(const Raster<Rgba>& image, const Map& log_odds, const Mask& trimap,
                 GrabCutWeights weights);

}  // namespace popout::detail
