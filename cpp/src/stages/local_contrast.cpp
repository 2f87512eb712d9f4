// Each unordered pair is visited once. The samples are sorted along one axis, so the pairs whose
// weight is 0 in float form contiguous ranges, which are skipped.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/cancellation.hpp"
#include "runtime/checks.hpp"
#include "runtime/costs.hpp"
#include "stages/inputs.hpp"
#include "stages/pairwise_kernels.hpp"

namespace popout::stages {
namespace {

using namespace detail;
// A sample's coordinate along the sort axis, and its row.
using SortKey = std::pair<float, int>;

// Validates the values of `matrix`, and returns the column with the largest range.
int find_widest_column(const char* name, MatrixView matrix) {
  int widest_column = 0;
  float max_range = 0;
  for (int c = 0; c < matrix.column_count; ++c) {
    float min_value = HUGE_VALF, max_value = -HUGE_VALF, sum_of_squares = 0;
    for (int r = 0; r < matrix.row_count; ++r) {
      const float value = get_element(matrix, r, c);
      min_value = std::min(min_value, value);
      max_value = std::max(max_value, value);
      sum_of_squares += value * value;
    }
    check_finite_aggregate(name, sum_of_squares);
    if (max_value - min_value <= max_range) continue;
    max_range = max_value - min_value;
    widest_column = c;
  }
  return widest_column;
}

// Returns the rows of `matrix` as columns in the given `order`, padded for the pairwise kernels.
FeatureMatrix gather_columns(MatrixView matrix, const std::vector<SortKey>& order) {
  FeatureMatrix columns(matrix.column_count, round_up(matrix.row_count, pairwise_alignment), 0.f);
  for (int i = 0; i < matrix.row_count; ++i) {
    for (int c = 0; c < matrix.column_count; ++c) {
      columns.row(c)[i] = get_element(matrix, order[i].second, c);
    }
  }
  return columns;
}

}  // namespace

std::vector<float> compute_local_contrast(MatrixView features, MatrixView positions, double sigma,
                                          std::optional<int> threads) {
  check_matrix("features", features);
  check_matrix("positions", positions);
  const int count = features.row_count;
  if (positions.row_count != count) {
    throw_invalid_argument("positions must have one row per row of features (", count, "), got ",
                           positions.row_count);
  }
  check_positive("sigma", sigma);
  const int max_thread_count = resolve_thread_count(threads);

  const int axis = find_widest_column("positions", positions);
  std::vector<SortKey> order(count);
  for (int i = 0; i < count; ++i) order[i] = {get_element(positions, i, axis), i};
  std::ranges::stable_sort(order, {}, &SortKey::first);
  const FeatureMatrix sorted_features = gather_columns(features, order);
  const FeatureMatrix sorted_positions = gather_columns(positions, order);

  // Block b has nonzero weights only with the samples before ends[b].
  const double radius = sigma * std::sqrt(-min_weight_exponent);
  std::vector<int> ends;
  double pair_count = 0;
  for (int first = 0, end = 0; first < count; first += pairwise_block_height) {
    const double limit = order[std::min(first + pairwise_block_height, count) - 1].first + radius;
    while (end < count && order[end].first <= limit) ++end;
    ends.push_back(end);
    pair_count += pairwise_block_height * (end - first);
  }

  // Each task has its own two rows of sums, which are added in order.
  const double nanoseconds = pair_count * (cost::pass + cost::multiply_add * features.column_count);
  const int task_count = choose_thread_count(nanoseconds, 16);
  const auto scale =
      static_cast<float>(std::min<double>(1 / sigma / sigma, std::numeric_limits<float>::max()));
  FeatureMatrix sums(2 * task_count, sorted_features.column_count(), 0.f);
  parallel_for(task_count, max_thread_count, [&](int task, int) {
    for (int block = task; block < std::ssize(ends); block += task_count) {
      throw_if_cancelled();
      pairwise_kernels().accumulate_local_contrast(
          {sorted_features.get_const_block(0), features.column_count},
          {sorted_positions.get_const_block(0), positions.column_count}, scale,
          block * pairwise_block_height, ends[block], sums.row(2 * task), sums.row(2 * task + 1));
    }
  });
  for (int row = 2; row < sums.row_count(); ++row) {
    array_kernels().add(sums.row(row), 1, sums.row(row % 2), count);
  }
  std::vector<float> contrast(count);
  // A sample's weight with itself is 1.
  for (int i = 0; i < count; ++i) contrast[order[i].second] = sums.row(1)[i] / (1 + sums.row(0)[i]);
  check_finite_aggregate("features", array_kernels().sum(contrast.data(), count));
  return contrast;
}

}  // namespace popout::stages
