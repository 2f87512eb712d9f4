// The leading eigenpairs of a positive semi-definite matrix. Only the lower triangle of
// `covariance` is read.
#pragma once

#include <Eigen/Core>

namespace popout::detail {

struct PrincipalComponents {
  Eigen::VectorXd variances;  // the eigenvalues: descending and non-negative
  Eigen::MatrixXd vectors;    // one eigenvector per column

  int count() const { return static_cast<int>(variances.size()); }
};

// Returns the `size`×`size` symmetric matrix whose lower triangle is packed by rows in `triangle`.
Eigen::MatrixXd unpack_symmetric(const double* triangle, int size);

PrincipalComponents compute_all_components(const Eigen::MatrixXd& covariance);

// Returns the fewest components, and at least one, whose variances sum to `variance_fraction` of
// the trace. A `variance_fraction` of 1 selects all.
PrincipalComponents select_components_by_variance(const Eigen::MatrixXd& covariance,
                                                  double variance_fraction);

// Returns up to `max_count` components whose variance exceeds `min_variance`, and at least one.
PrincipalComponents select_components_above(const Eigen::MatrixXd& covariance, double min_variance,
                                            int max_count);

}  // namespace popout::detail
