// The mean and covariance of an explicit sample matrix.
#pragma once

#include "patches/patch_covariance.hpp"
#include "popout/stages.hpp"

namespace popout::detail {

// Reads `samples` once. A non-finite sample makes the trace of the covariance non-finite.
MeanAndCovariance compute_sample_statistics(stages::MatrixView samples, int thread_count);

}  // namespace popout::detail
