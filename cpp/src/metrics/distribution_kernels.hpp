// Double-precision reductions for the metrics that treat a map as a probability distribution.
#pragma once

#include <cstddef>

#include "runtime/dispatch.hpp"

namespace popout::detail {

// An array of floats or doubles, each read as (value + shift) × scale.
struct ScaledValues {
  const void* data;
  bool is_double;
  double shift = 0, scale = 1;
};

struct MinMaxSum {
  double min_value, max_value, sum;
};

struct ProductSums {
  double aa, ab, bb;
};

struct DistributionKernels {
  using Count = std::ptrdiff_t;
  MinMaxSum (*compute_min_max_sum)(ScaledValues values, Count count);
  double (*sum_squares)(ScaledValues values, Count count);
  ProductSums (*sum_products)(ScaledValues a, ScaledValues b, Count count);
  // Σ min(a, b)
  double (*sum_minima)(ScaledValues a, ScaledValues b, Count count);
  // Σ truth × ln(epsilon + truth / (model + epsilon)), for values from 0 to 1.
  double (*compute_kl_divergence)(ScaledValues model, ScaledValues truth, double epsilon,
                                  Count count);
};

POPOUT_DECLARE_KERNELS(DistributionKernels, distribution_kernels)

}  // namespace popout::detail
