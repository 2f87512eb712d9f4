// Converts logits to probabilities, and upsamples them along the edges of the full-size image.
#pragma once

#include "image/working_image.hpp"

namespace popout::detail {

// The probability is exactly 1 from this logit on, and exactly 0 from its negative on.
inline constexpr float saturation_logit = 3.5f;

// Returns probabilities in [0, 1], at the size of `logits`. It does not apply alpha.
Plane compute_subject_probability(const Plane& logits);

// The guided filter of He, Sun and Tang. It fits a linear model of `logits` to the colors of each
// 3×3 window of `image`, which has the same size, and evaluates the interpolated models on
// `source`. `out` receives probabilities; its size must be between those of `logits` and `source`.
void apply_guided_filter(const ImageReader& source, const WorkingImage& image, const Plane& logits,
                         MapView out, int thread_count);

}  // namespace popout::detail
