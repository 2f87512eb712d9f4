#include <cmath>

#include "image/resample.hpp"
#include "patches/landmark_cut.hpp"
#include "runtime/checks.hpp"
#include "stages/exact_cut.hpp"
#include "stages/inputs.hpp"

namespace popout::stages {

using namespace detail;

std::vector<int> compute_normalized_cut(MatrixView features, int cluster_count, bool exact,
                                        std::optional<int> threads) {
  check_matrix("features", features);
  check_range("cluster_count", cluster_count, 1, landmark_count);
  const int count = features.row_count, thread_count = resolve_thread_count(threads);
  if (exact && count > max_exact_cut_count) {
    throw_invalid_argument("features must have at most ", max_exact_cut_count,
                           " rows when exact is true, got ", count);
  }

  const ArrayKernels& kernels = array_kernels();
  FeatureMatrix columns(features.column_count, count);
  load_centered_columns(features, 0, count, estimate_column_means(features).data(),
                        columns.get_block(0));
  std::vector<double> means(columns.row_count());
  float magnitude = 0;
  for (int r = 0; r < columns.row_count(); ++r) {
    means[r] = kernels.sum(columns.row(r), count) / count;
    check_finite_aggregate("features", means[r]);
    magnitude = std::max(magnitude, kernels.min_max(columns.row(r), count).magnitude());
  }
  if (!std::isnormal(magnitude)) return std::vector<int>(count);
  // The cut is scale invariant. Scaling by a power of two is exact, and keeps squares in range.
  const float scale = std::ldexp(1.f, -std::ilogb(magnitude));
  for (int r = 0; r < columns.row_count(); ++r) {
    kernels.affine(columns.row(r), static_cast<float>(-means[r]), scale, no_upper_bound,
                   columns.row(r), count);
  }
  if (exact) return compute_exact_cut(columns, cluster_count, thread_count);
  constexpr int max_cached_count = 1 << 18;
  return compute_landmark_cut(columns, cluster_count, max_cached_count, thread_count);
}

}  // namespace popout::stages
