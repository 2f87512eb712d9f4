// Computing only the leading components is much faster than Eigen's full solver. This uses Lanczos
// iteration in float, then bisection for the tridiagonal matrix's eigenvalues and inverse iteration
// for its eigenvectors.
#include "patches/principal_components.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "image/plane.hpp"
#include "patches/lanczos_kernels.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// An upper bound on the rounding error in the reduced matrix, as a fraction of the trace.
constexpr double float_error = 5e-7;
// Eigenvalues below this fraction of the trace need double precision.
constexpr double min_float_fraction = 3e-5;
// The maximum component of a converged eigenvector outside the Lanczos basis.
constexpr double max_residual = 1e-5;
// Inverse iteration cannot separate eigenvalues closer than this fraction of the trace.
constexpr double min_eigenvalue_gap = 2e-5;

// Returns whether to keep the next component, given the count and total variance of those kept.
using KeepPredicate =
    std::function<bool(int kept_count, double cumulative_variance, double variance)>;

// `covariance` / `trace`, reduced to tridiagonal form in a Lanczos basis that grows by one vector
// per step.
class LanczosReduction {
 public:
  LanczosReduction(const MatrixXd& covariance, double trace)
      : size_(static_cast<int>(covariance.rows())),
        stride_(round_up(size_, 16) | 16),  // a power of two would cause cache set conflicts
        upper_triangle_({size_ + 3, stride_}, 0.f),
        basis_({size_, stride_}),
        scratch_({lanczos_scratch_row_count, stride_}, 0.f),
        diagonal_(size_ + 1),
        off_diagonal_(size_ + 1) {
    for (int i = 0; i < size_; ++i) {
      auto row = Eigen::VectorXf::Map(&upper_triangle_(i, i), size_ - i);
      row = (covariance.col(i).tail(size_ - i) * (1 / trace)).cast<float>();
      remaining_squared_norm_ +=
          2.0 * row.tail(row.size() - 1).squaredNorm() + 1.0 * row[0] * row[0];
      row[0] /= 2;
    }
    remaining_squared_norm_ *= 1 + float_error;
  }

  void extend_basis() {
    throw_if_cancelled();
    lanczos_kernels().run_lanczos_step({.upper_triangle = upper_triangle_.data(),
                                        .basis = basis_.data(),
                                        .scratch = scratch_.data(),
                                        .stride = stride_,
                                        .reduced = {diagonal_.data(), off_diagonal_.data(), size_}},
                                       step_count_);
    const double element = diagonal_[step_count_], off_diagonal = off_diagonal_[step_count_ + 1];
    remaining_trace_ -= element;
    remaining_squared_norm_ -= element * element + 2 * off_diagonal * off_diagonal;
    diagonal_[++step_count_] = static_cast<float>(get_remainder_bound());
  }

  int step_count() const { return step_count_; }
  bool is_complete() const { return step_count_ == size_; }

  // No eigenvalue of the block outside the basis exceeds that block's trace or Frobenius norm.
  double get_remainder_bound() const {
    return is_complete()
               ? 0
               : std::min(remaining_trace_, std::sqrt(std::max(remaining_squared_norm_, 0.0)));
  }

  // Until the basis is complete, an extra last row represents the remaining block, with
  // `get_remainder_bound()` on its diagonal. An eigenvector whose last element is negligible is an
  // eigenvector of the full matrix, and no larger eigenvalue is missed, even a repeated one.
  Tridiagonal<const float> tridiagonal() const {
    return {diagonal_.data(), off_diagonal_.data(), std::min(step_count_ + 1, size_)};
  }

  // Converts `rows` of coordinates in the Lanczos basis to column vectors in the original space.
  MatrixXd expand_coordinates(const Eigen::MatrixXf& rows) const {
    Eigen::MatrixXf vectors(size_, rows.rows());
    array_kernels().product({rows.data(), 1}, rows.rows(), {basis_.data(), stride_},
                            {vectors.data(), size_}, static_cast<int>(rows.rows()), step_count_,
                            size_);
    return vectors.cast<double>();
  }

 private:
  int size_, stride_, step_count_ = 0;
  Plane upper_triangle_, basis_, scratch_;
  std::vector<float> diagonal_, off_diagonal_;
  double remaining_trace_ = 1 + float_error, remaining_squared_norm_ = 0;
};

// Returns the eigenvalues that `should_keep` accepts, as fractions of `trace`. Stops after the
// first one below `min_float_fraction`.
VectorXd compute_leading_eigenvalues(Tridiagonal<const float> tridiagonal, double trace,
                                     const KeepPredicate& should_keep) {
  constexpr int batch_size = 32;
  std::vector<float> fractions(tridiagonal.size);
  double cumulative_variance = 0;
  int kept_count = 0;
  while (kept_count < tridiagonal.size &&
         (kept_count == 0 || fractions[kept_count - 1] >= min_float_fraction)) {
    if (kept_count % batch_size == 0) {
      lanczos_kernels().bisect_eigenvalues(tridiagonal, kept_count,
                                           std::min(batch_size, tridiagonal.size - kept_count),
                                           &fractions[kept_count]);
    }
    if (kept_count > 0 &&
        !should_keep(kept_count, cumulative_variance, fractions[kept_count] * trace))
      break;
    cumulative_variance += fractions[kept_count++] * trace;
  }
  return Eigen::VectorXf::Map(fractions.data(), kept_count).cast<double>();
}

// Returns one eigenvector per row for `values`, by two inverse iterations: (T − λ·I)·x' = x.
MatrixXd compute_tridiagonal_eigenvectors(Tridiagonal<const float> tridiagonal,
                                          const VectorXd& values) {
  constexpr double pivot_epsilon = 1e-12;
  const int count = static_cast<int>(values.size());
  MatrixXd x(count, tridiagonal.size), inverse_pivots(count, tridiagonal.size);
  const auto column = [&](int i) { return x.col(i).array(); };
  const auto inverse = [&](int i) { return inverse_pivots.col(i).array(); };
  // The start vector is pseudo-random, so that no symmetry makes it orthogonal to an eigenvector.
  std::minstd_rand random;
  VectorXd start(tridiagonal.size + count);
  for (double& element : start) element = 2.0 * random() / random.max() - 1;
  for (int i = 0; i < tridiagonal.size; ++i) {
    column(i) = start.segment(i, count);
    inverse(i) = tridiagonal.diagonal[i] - values.array();
    if (i > 0)
      inverse(i) -=
          1.0 * tridiagonal.off_diagonal[i] * tridiagonal.off_diagonal[i] * inverse(i - 1);
    for (double& pivot : inverse_pivots.col(i)) {
      pivot = 1 / std::copysign(std::max(std::abs(pivot), pivot_epsilon), pivot);
    }
  }
  for (int pass = 0; pass < 2; ++pass) {
    column(0) *= inverse(0);
    for (int i = 1; i < tridiagonal.size; ++i)
      column(i) = (column(i) - tridiagonal.off_diagonal[i] * column(i - 1)) * inverse(i);
    for (int i = tridiagonal.size - 1; i > 0; --i)
      column(i - 1) -= tridiagonal.off_diagonal[i] * inverse(i - 1) * column(i);
    // Without orthogonalization, nearly equal eigenvalues would converge to the same vector.
    for (int j = 0; j < count; ++j) {
      for (int previous = j - 1; previous >= 0 && values[previous] - values[j] < min_eigenvalue_gap;
           --previous) {
        throw_if_cancelled();
        x.row(j) -= x.row(j).dot(x.row(previous)) / x.row(previous).squaredNorm() * x.row(previous);
      }
    }
    const VectorXd scales = x.rowwise().norm().cwiseInverse();
    x = scales.asDiagonal() * x;
  }
  return x;
}

std::optional<PrincipalComponents> select_components_by_lanczos(const MatrixXd& covariance,
                                                                const KeepPredicate& should_keep) {
  const double trace = covariance.trace();
  if (!(trace > 1e-30)) return std::nullopt;
  LanczosReduction reduction(covariance, trace);
  // A convergence test costs several steps, so the next one runs once the basis has about 2·`count`
  // vectors and the remainder bound is below the last selected eigenvalue.
  constexpr int extra_step_count = 8;
  int count = 2;
  for (double target_bound = 1;;) {
    const int min_step_count =
        std::max(2 * count + extra_step_count, reduction.step_count() * 9 / 8 + 1);
    while (!reduction.is_complete() && (reduction.step_count() < min_step_count ||
                                        reduction.get_remainder_bound() > target_bound)) {
      reduction.extend_basis();
    }
    const VectorXd fractions =
        compute_leading_eigenvalues(reduction.tridiagonal(), trace, should_keep);
    count = static_cast<int>(fractions.size());
    const double last_fraction = fractions[count - 1],
                 remainder_bound = reduction.get_remainder_bound();
    if (std::max(last_fraction, remainder_bound) < min_float_fraction) return std::nullopt;
    // With fewer steps, `last_fraction` is still a large underestimate.
    target_bound = reduction.step_count() >= 2 * count ? last_fraction : 1;
    if (last_fraction <= remainder_bound) continue;
    const MatrixXd rows = compute_tridiagonal_eigenvectors(reduction.tridiagonal(), fractions);
    if (reduction.is_complete() || rows.rightCols(1).cwiseAbs().maxCoeff() < max_residual) {
      return PrincipalComponents{fractions * trace,
                                 reduction.expand_coordinates(rows.cast<float>())};
    }
  }
}

PrincipalComponents select_components(const MatrixXd& covariance,
                                      const KeepPredicate& should_keep) {
  if (auto components = select_components_by_lanczos(covariance, should_keep))
    return std::move(*components);
  const PrincipalComponents all = compute_all_components(covariance);
  int kept_count = 1;
  while (kept_count < all.count() &&
         should_keep(kept_count, all.variances.head(kept_count).sum(), all.variances[kept_count]))
    ++kept_count;
  return {all.variances.head(kept_count), all.vectors.leftCols(kept_count)};
}

}  // namespace

MatrixXd unpack_symmetric(const double* triangle, int size) {
  MatrixXd matrix(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) matrix(i, j) = matrix(j, i) = *triangle++;
  }
  return matrix;
}

PrincipalComponents compute_all_components(const MatrixXd& covariance) {
  constexpr int max_uninterruptible_size = 400;  // takes about 0.1 s
  const auto solver = std::make_shared<Eigen::SelfAdjointEigenSolver<MatrixXd>>();
  auto solve = [solver, covariance] { solver->compute(covariance); };
  if (covariance.rows() <= max_uninterruptible_size) {
    solve();
  } else {
    run_detached_until_cancelled(std::move(solve));
  }
  return {solver->eigenvalues().reverse().cwiseMax(0), solver->eigenvectors().rowwise().reverse()};
}

PrincipalComponents select_components_by_variance(const MatrixXd& covariance,
                                                  double variance_fraction) {
  if (variance_fraction >= 1) return compute_all_components(covariance);
  const double target_variance = variance_fraction * covariance.trace();
  return select_components(covariance, [=](int, double cumulative_variance, double) {
    return cumulative_variance < target_variance;
  });
}

PrincipalComponents select_components_above(const MatrixXd& covariance, double min_variance,
                                            int max_count) {
  return select_components(covariance, [=](int kept_count, double, double variance) {
    return kept_count < max_count && variance > min_variance;
  });
}

}  // namespace popout::detail
