// A score that ranks masks for review.
#pragma once

#include "masks/prior.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

// Returns the expected IoU of `labels` with a mask drawn from the probabilities of `prior`. It is
// 0 only if `labels` has no foreground.
double estimate_confidence(const Prior& prior, MaskView labels);

}  // namespace popout::detail
