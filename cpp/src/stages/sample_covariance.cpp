// The samples are centered on an estimate of their mean and get an extra column of ones, so one
// scatter matrix contains both the sums of products and the sums that correct the estimate.
#include "stages/sample_covariance.hpp"

#include <algorithm>

#include "patches/worker_scratch.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/costs.hpp"
#include "stages/inputs.hpp"
#include "stages/sample_kernels.hpp"

namespace popout::detail {
namespace {

// Rows per kernel call: one packed panel of them stays in the L1 cache.
constexpr int chunk_size = 160;
// A task sums one range of rows in float, for one group of columns.
constexpr int min_range_size = 48 * chunk_size, group_width = 8 * scatter_panel_alignment;
// Bounds the total element count of the ranges' scatter matrices.
constexpr int max_scatter_count = 1 << 24;

// Returns the scatter matrix of each range of rows, as in `SampleKernels::accumulate_scatter`.
std::vector<Plane> compute_range_scatters(stages::MatrixView samples,
                                          const std::vector<float>& shift, int thread_count) {
  const int dimension = samples.column_count, padded_size = static_cast<int>(shift.size());
  const int max_range_count = std::max(1, max_scatter_count / padded_size / padded_size);
  const int range_size = std::max(min_range_size, divide_up(samples.row_count, max_range_count));
  const int range_count = divide_up(samples.row_count, range_size);
  const int group_count = divide_up(dimension, group_width);
  std::vector<Plane> scatters;
  for (int i = 0; i < range_count; ++i) scatters.emplace_back(Size{padded_size, padded_size});

  thread_count = choose_thread_count(
      cost::multiply_add * samples.row_count * padded_size * padded_size / 2, thread_count);
  WorkerScratch panels(thread_count, chunk_size * padded_size);
  WorkerScratch transposed(thread_count, chunk_size * padded_size);
  parallel_for(range_count * group_count, thread_count, [&](int task, int worker) {
    const int range = task / group_count, left = task % group_count * group_width;
    const int end = std::min(samples.row_count, (range + 1) * range_size);
    Plane& scatter = scatters[range];
    for (int y = 0; y < padded_size; ++y) {
      std::fill_n(&scatter(y, left), std::min(group_width, padded_size - left), 0.f);
    }
    for (int first = range * range_size; first < end; first += chunk_size) {
      throw_if_cancelled();
      const float* start = samples.data + first * samples.row_stride + left * samples.column_stride;
      ScatterChunk chunk{.samples = {start, samples.row_stride},
                         .row_count = std::min(chunk_size, end - first),
                         .column_count = dimension - left,
                         .shift = &shift[left],
                         .next_samples = nullptr};
      if (samples.column_stride != 1) {
        array_kernels().transpose({start, samples.column_stride}, chunk.column_count,
                                  chunk.row_count, {transposed[worker], padded_size});
        chunk.samples = {transposed[worker], padded_size};
      } else if (first + chunk_size < end) {
        chunk.next_samples = start + chunk_size * samples.row_stride;
      }
      sample_kernels().accumulate_scatter(chunk, std::min(group_width, chunk.column_count),
                                          {&scatter(left, left), padded_size}, panels[worker]);
    }
  });
  return scatters;
}

}  // namespace

MeanAndCovariance compute_sample_statistics(stages::MatrixView samples, int thread_count) {
  const int dimension = samples.column_count;
  std::vector<float> shift = estimate_column_means(samples);
  shift.resize(round_up(dimension + 1, scatter_panel_alignment));
  shift[dimension] = -1;  // gives the column of ones

  Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(dimension, dimension + 1);  // upper triangle
  for (const Plane& scatter : compute_range_scatters(samples, shift, thread_count)) {
    for (int y = 0; y <= dimension; ++y) {
      for (int x = 0; x < std::min(y + 1, dimension); ++x) moments(x, y) += scatter(y, x);
    }
  }
  moments /= samples.row_count;
  MeanAndCovariance statistics{Eigen::VectorXd(dimension), Eigen::MatrixXd(dimension, dimension)};
  for (int x = 0; x < dimension; ++x) {
    statistics.mean[x] = shift[x] + moments(x, dimension);
    for (int y = x; y < dimension; ++y) {
      statistics.covariance(y, x) = moments(x, y) - moments(x, dimension) * moments(y, dimension);
    }
  }
  return statistics;
}

}  // namespace popout::detail
