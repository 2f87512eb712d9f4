// The histograms from which every mask metric except the weighted F-measure is derived.
#pragma once

#include "metrics/mask_metric_inputs.hpp"

namespace popout::detail {

// Fills counts[quadrant][is_foreground][saliency value], of shape 4 × 2 × 256, with pixel counts.
// The quadrants, in row-major order, meet at the centroid of `inputs.foreground`.
void compute_quadrant_histograms(const MaskMetricInputs& inputs, double* counts);

}  // namespace popout::detail
