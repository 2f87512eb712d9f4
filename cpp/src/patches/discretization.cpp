#include "patches/discretization.hpp"

#include <Eigen/Eigenvalues>

#include "patches/feature_products.hpp"
#include "patches/normalized_cut_kernels.hpp"
#include "runtime/costs.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;
constexpr int chunk_size = ChunkedMatrix::chunk_size;

// Returns the columns that column-pivoted QR selects. Eigen's QR would need the whole matrix, and
// updates every column at each step. Residuals only decrease, so this updates a chunk only when its
// stale maximum is the largest.
MatrixXd select_pivot_columns(ChunkedMatrix& embedding, int size, int thread_count) {
  const ArrayKernels& kernels = array_kernels();
  Plane residuals({1, embedding.column_count()});
  std::vector<float> chunk_maxima(embedding.chunk_count());
  embedding.for_each_chunk(thread_count, [&](const FeatureMatrix& chunk, int first, int) {
    compute_squared_norms(chunk, &residuals[first]);
    chunk_maxima[first / chunk_size] =
        kernels.min_max(&residuals[first], chunk.column_count()).max_value;
  });
  std::vector<int> subtracted_counts(chunk_maxima.size());
  MatrixXd pivots(size, size), directions(size, size);
  for (int i = 0; i < size;) {
    const auto index = static_cast<int>(kernels.argmax(chunk_maxima.data(), chunk_maxima.size()));
    float* const residual = &residuals[index * chunk_size];
    embedding.visit_chunk(index * chunk_size, [&](const FeatureMatrix& chunk) {
      const int count = chunk.column_count();
      if (const int pending_count = i - subtracted_counts[index]) {
        const FeatureMatrix projections = multiply_transposed(
            directions.middleCols(i - pending_count, pending_count).cast<float>(), chunk);
        for (int j = 0; j < pending_count; ++j) {
          kernels.add_product(projections.row(j), projections.row(j), -1, residual, count);
        }
        chunk_maxima[index] = kernels.min_max(residual, count).max_value;
        subtracted_counts[index] = i;
        return;
      }
      pivots.col(i) = get_column(chunk, kernels.argmax(residual, count)).cast<double>();
      Eigen::VectorXd direction = pivots.col(i);
      for (int j = 0; j < i; ++j) direction -= direction.dot(directions.col(j)) * directions.col(j);
      directions.col(i++) = direction.normalized();
    });
  }
  return pivots;
}

}  // namespace

std::vector<int> discretize_embedding(ChunkedMatrix& embedding, int size, int thread_count) {
  thread_count =
      choose_thread_count(cost::heavy_pass * size * embedding.column_count(), thread_count);
  const MatrixXd pivots = select_pivot_columns(embedding, size, thread_count);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(pivots.transpose() * pivots);
  const MatrixXd polar_factor = pivots * solver.operatorInverseSqrt();
  const Eigen::MatrixXf rotation = polar_factor.cast<float>();

  std::vector<int> labels(embedding.column_count());
  embedding.for_each_chunk(thread_count, [&](const FeatureMatrix& chunk, int first, int) {
    const FeatureMatrix rotated = multiply_transposed(rotation, chunk);
    normalized_cut_kernels().find_column_argmax(rotated.get_const_block(0), size, &labels[first],
                                                chunk.column_count());
  });
  return labels;
}

}  // namespace popout::detail
