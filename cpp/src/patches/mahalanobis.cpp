#include "patches/mahalanobis.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "patches/cholesky_kernels.hpp"
#include "patches/filter_bank.hpp"
#include "patches/patch_covariance.hpp"
#include "patches/principal_components.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;

// When all components are kept, any square root of the inverse covariance whitens. The inverse
// Cholesky factor is triangular, so in channel-major order a third of its filters read one channel
// and a third read two. Returns nullopt if the rounding error in `covariance` exceeds `ridge`.
std::optional<MatrixXd> compute_cholesky_filters(const MatrixXd& covariance, double ridge) {
  const int size = static_cast<int>(covariance.rows()), area = size / 3;
  std::vector<int> source_indices(size);
  for (int i = 0; i < size; ++i) source_indices[i] = i % area * 3 + i / area;
  MatrixXd ordered = MatrixXd::Zero(round_up(size, 8), size);  // whole vectors in each column
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      ordered(j, i) = covariance(std::max(source_indices[i], source_indices[j]),
                                 std::min(source_indices[i], source_indices[j]));
    }
    ordered(i, i) += ridge;
  }
  for (int k = 0; k < size; k += 2) {
    throw_if_cancelled();
    if (!cholesky_kernels().eliminate_pair({ordered.data(), ordered.rows()}, size, k)) return {};
  }

  MatrixXd filters = MatrixXd::Zero(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) filters(source_indices[j], i) = ordered(j, i);
  }
  return filters;
}

// Returns one filter per column, whose squared responses sum to the squared Mahalanobis distance.
MatrixXd compute_whitening_filters(const MatrixXd& covariance, const PatchModel& model) {
  if (model.variance >= 1) {
    if (auto filters = compute_cholesky_filters(covariance, model.ridge))
      return std::move(*filters);
  }
  const PrincipalComponents components = select_components_by_variance(covariance, model.variance);
  return components.vectors *
         (components.variances.array() + model.ridge).rsqrt().matrix().asDiagonal();
}

}  // namespace

Plane compute_patch_distances(const Planes& colors, const PatchModel& model, int thread_count) {
  const PatchImage image(colors, model.patch_size, thread_count);
  const MeanAndCovariance statistics = compute_patch_statistics(image, thread_count);
  return sum_squared_responses(image, compute_whitening_filters(statistics.covariance, model),
                               statistics.mean, thread_count);
}

}  // namespace popout::detail
