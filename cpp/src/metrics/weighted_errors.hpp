// The errors of Margolin, Zelnik-Manor and Tal's weighted F-measure.
#pragma once

#include "metrics/mask_metric_inputs.hpp"

namespace popout::detail {

struct WeightedErrors {
  double false_negatives = 0, false_positives = 0;
};

// `values` maps each of the 256 values of `inputs.saliency` to [0, 1]. `inputs.foreground` must
// have at least one nonzero pixel.
WeightedErrors compute_weighted_errors(const MaskMetricInputs& inputs, const float* values);

}  // namespace popout::detail
