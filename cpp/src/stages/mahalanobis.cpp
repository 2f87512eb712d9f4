#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "patches/worker_scratch.hpp"
#include "runtime/checks.hpp"
#include "runtime/costs.hpp"
#include "stages/inputs.hpp"

namespace popout::stages {
namespace {

using namespace detail;

// Returns the components of `pca`, each divided by sqrt(its variance + `ridge`).
Plane make_whitening_matrix(const Pca& pca, int dimension, double ridge) {
  const int count = static_cast<int>(pca.variances.size());
  if (count < 1 || std::ssize(pca.mean) != dimension ||
      pca.components.size() != Size{count, dimension}) {
    throw_invalid_argument(
        "pca must have a mean of length d, k >= 1 variances and k×d components, ",
        "where samples has d = ", dimension, " columns; got ", pca.mean.size(), ", ", count,
        " and ", pca.components.height(), "×", pca.components.width());
  }
  check_finite_aggregate("pca.mean", std::accumulate(pca.mean.begin(), pca.mean.end(), 0.0));
  check_finite_aggregate("pca.components",
                         std::accumulate(pca.components.begin(), pca.components.end(), 0.0));
  Plane whitening(pca.components.size());
  for (int k = 0; k < count; ++k) {
    const double variance = pca.variances[k];
    check_range("pca.variances", variance, 0, std::numeric_limits<double>::max());
    if (variance + ridge == 0) {
      throw_invalid_argument("ridge must be positive, since pca.variances[", k, "] is 0");
    }
    const double scale = 1 / std::sqrt(variance + ridge);
    for (int i = 0; i < dimension; ++i) {
      whitening(k, i) = static_cast<float>(pca.components(k, i) * scale);
    }
  }
  return whitening;
}

}  // namespace

std::vector<float> compute_mahalanobis(MatrixView samples, const Pca& pca, double ridge,
                                       std::optional<int> threads) {
  check_matrix("samples", samples);
  check_range("ridge", ridge, 0, max_magnitude * max_magnitude);
  const int dimension = samples.column_count;
  const Plane whitening = make_whitening_matrix(pca, dimension, ridge);
  const std::vector<float> mean(pca.mean.begin(), pca.mean.end());
  const int component_count = whitening.height();
  const int thread_count = choose_thread_count(
      (cost::pass + cost::multiply_add * component_count) * dimension * samples.row_count,
      resolve_thread_count(threads));

  // An odd number of cache lines, and a multiple of the product kernel's block width.
  const int chunk_size = samples.column_stride == 1 ? 48 : 240;
  constexpr int task_size = 1920;
  check_range("the column count of samples", dimension, 1, max_pixels / chunk_size);
  std::vector<float> distances(samples.row_count);
  WorkerScratch centered(thread_count, std::size_t{1} * dimension * chunk_size);
  WorkerScratch whitened(thread_count, std::size_t{1} * component_count * chunk_size);
  parallel_for(divide_up(samples.row_count, task_size), thread_count, [&](int task, int worker) {
    const int end = std::min(samples.row_count, (task + 1) * task_size);
    for (int first = task * task_size; first < end; first += chunk_size) {
      const int count = std::min(chunk_size, end - first);
      load_centered_columns(samples, first, count, mean.data(), {centered[worker], chunk_size});
      array_kernels().product({whitening.data(), dimension}, 1, {centered[worker], chunk_size},
                              {whitened[worker], chunk_size}, component_count, dimension, count);
      for (int k = 0; k < component_count; ++k) {
        const float* row = whitened[worker] + k * chunk_size;
        array_kernels().add_product(row, row, 1, &distances[first], count);
      }
    }
  });
  check_finite_aggregate("samples", array_kernels().sum(distances.data(), samples.row_count));
  return distances;
}

}  // namespace popout::stages
