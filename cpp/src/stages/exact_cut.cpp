// The leading eigenvectors of D^−½·W·D^−½ come from block Lanczos iteration with thick restarts.
// A block method finds repeated eigenvalues, which every disconnected cluster adds, and reads W
// once for all vectors of a block.
#include "stages/exact_cut.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "patches/discretization.hpp"
#include "patches/principal_components.hpp"
#include "runtime/costs.hpp"
#include "stages/pairwise_kernels.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A Ritz vector has converged when its residual is below this. The matrix has norm 1.
constexpr double tolerance = 1e-6;
// Only a cluster of nearly equal eigenvalues takes this long, and then any vector in it will do.
constexpr int max_iteration_count = 100;

// The symmetrically normalized affinity matrix D^−½·W·D^−½.
class NormalizedGraph {
 public:
  NormalizedGraph(const FeatureMatrix& features, int thread_count)
      : count_(features.column_count()),
        thread_count_(choose_thread_count(cost::heavy_pass * count_ * count_, thread_count)),
        weights_(round_up(count_, pairwise_block_height), round_up(count_, pairwise_alignment)),
        scales_(count_) {
    FeatureMatrix padded(features.row_count(), weights_.column_count(), 0.f);
    for (int r = 0; r < padded.row_count(); ++r)
      std::copy_n(features.row(r), count_, padded.row(r));
    std::vector<float> energy(count_);
    compute_squared_norms(features, energy.data());
    const double mean_energy = array_kernels().sum(energy.data(), count_) / count_;
    parallel_for_chunks(count_, rows_per_task, thread_count_, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        if (y % pairwise_block_height == 0) {
          pairwise_kernels().compute_affinities({padded.get_const_block(0), padded.row_count()},
                                                static_cast<float>(1 / mean_energy), y, count_,
                                                weights_.get_block(y));
        }
        scales_[y] = 1 / std::sqrt(array_kernels().sum(weights_.row(y), count_));
      }
    });
  }

  int size() const { return count_; }

  // Returns the matrix times the columns of `vectors`.
  MatrixXd multiply(const MatrixXd& vectors) const {
    const int width = static_cast<int>(vectors.cols()), stride = round_up(width, 8);
    Plane input({count_, stride}, 0.f), output({count_, stride});
    for (int y = 0; y < count_; ++y) {
      for (int x = 0; x < width; ++x) input(y, x) = static_cast<float>(scales_[y] * vectors(y, x));
    }
    parallel_for_chunks(count_, rows_per_task, thread_count_, [&](int begin, int end) {
      array_kernels().product(weights_.get_const_block(begin), 1, {input.data(), stride},
                              {output.row(begin), stride}, end - begin, count_, width);
    });
    MatrixXd product(count_, width);
    for (int y = 0; y < count_; ++y) {
      for (int x = 0; x < width; ++x) product(y, x) = scales_[y] * output(y, x);
    }
    return product;
  }

 private:
  static constexpr int rows_per_task = 16 * pairwise_block_height;

  int count_, thread_count_;
  FeatureMatrix weights_;
  VectorXd scales_;
};

// Returns an orthonormal basis of the part of `candidates` that is orthogonal to `basis`. Columns
// whose remaining norm is below `tolerance` are dropped.
MatrixXd orthonormalize(const MatrixXd& basis, MatrixXd candidates) {
  candidates -= basis * (basis.transpose() * candidates);
  Eigen::Index count = 0;
  for (Eigen::Index j = 0; j < candidates.cols(); ++j) {
    VectorXd column = candidates.col(j);
    for (Eigen::Index i = 0; i < count; ++i) {
      column -= column.dot(candidates.col(i)) * candidates.col(i);
    }
    if (column.norm() > tolerance) candidates.col(count++) = column.normalized();
  }
  return candidates.leftCols(count);
}

void append_columns(MatrixXd& matrix, const MatrixXd& columns) {
  matrix.conservativeResize(Eigen::NoChange, matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

// Returns the `count` <= graph.size() leading eigenpairs.
PrincipalComponents compute_leading_eigenpairs(const NormalizedGraph& graph, int count) {
  const int size = graph.size();
  std::minstd_rand random;
  MatrixXd start(size, count);
  for (double& value : start.reshaped()) value = 2.0 * random() / random.max() - 1;
  MatrixXd basis(size, 0), products(size, 0), projected;  // V, A·V and Vᵀ·A·V
  MatrixXd block = orthonormalize(basis, start);
  const int max_basis_size = 4 * count + 32;
  for (int iteration = 1;; ++iteration) {
    const MatrixXd block_products = graph.multiply(block);
    append_columns(basis, block);
    append_columns(products, block_products);
    projected.conservativeResizeLike(MatrixXd::Zero(basis.cols(), basis.cols()));
    const MatrixXd new_columns = basis.transpose() * block_products;
    projected.bottomRows(block.cols()) = new_columns.transpose();

    const PrincipalComponents ritz = compute_all_components(projected);
    const int kept_count = std::min(count, ritz.count());
    const MatrixXd coordinates = ritz.vectors.leftCols(kept_count);
    // A·v − λ·v differs from A·v only inside the basis.
    block = orthonormalize(basis, products * coordinates);
    if (block.cols() == 0 || iteration == max_iteration_count) {
      return {ritz.variances.head(kept_count), basis * coordinates};
    }
    block = orthonormalize(basis, block);  // normalizing small residuals amplified their error
    if (basis.cols() + block.cols() > max_basis_size) {
      const MatrixXd restart = ritz.vectors.leftCols(max_basis_size / 2);
      basis = MatrixXd(basis * restart);
      products = MatrixXd(products * restart);
      projected = ritz.variances.head(restart.cols()).asDiagonal();
    }
  }
}

}  // namespace

std::vector<int> compute_exact_cut(const FeatureMatrix& features, int cluster_count,
                                   int thread_count) {
  const int count = features.column_count();
  const PrincipalComponents leading = compute_leading_eigenpairs(
      NormalizedGraph(features, thread_count), std::min(cluster_count, count));
  const auto size = static_cast<int>((leading.variances.array() > min_cut_eigenvalue).count());
  ChunkedMatrix embedding(count, count, [&](int first, int chunk_count) {
    FeatureMatrix chunk(size, chunk_count);
    for (int r = 0; r < size; ++r) {
      std::copy_n(&leading.vectors(first, r), chunk_count, chunk.row(r));
    }
    return chunk;
  });
  return discretize_embedding(embedding, size, thread_count);
}

}  // namespace popout::detail
