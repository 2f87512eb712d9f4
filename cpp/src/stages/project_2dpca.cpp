#include <algorithm>

#include "patches/pca2d.hpp"
#include "patches/worker_scratch.hpp"
#include "runtime/checks.hpp"
#include "runtime/costs.hpp"
#include "stages/inputs.hpp"
#include "stages/sample_kernels.hpp"

namespace popout::stages {
namespace {

using namespace detail;

// Returns the approximately centered `patches` as a row-major grid, the layout that `compute_2dpca`
// reads. The last row of the grid is padded with zero patches.
Plane arrange_in_grid(MatrixView patches, Size patch_size, int thread_count) {
  const int height = patch_size.height, width = patch_size.width;
  const int area = patches.column_count;
  const int column_count = std::min(patches.row_count, round_up(divide_up(256, width), 16));
  const int row_count = divide_up(patches.row_count, column_count);
  check_size("patches", std::int64_t{row_count} * height, column_count * width);
  const std::vector<float> shift = estimate_column_means(patches);
  std::vector<std::ptrdiff_t> offsets(column_count);
  for (int i = 0; i < column_count; ++i) offsets[i] = i * area;

  Plane grid({row_count * height, column_count * width});
  thread_count = choose_thread_count(cost::heavy_pass * grid.count(), thread_count);
  WorkerScratch scratch(thread_count, column_count * area);
  parallel_for(row_count, thread_count, [&](int row, int worker) {
    const int first = row * column_count, count = std::min(column_count, patches.row_count - first);
    float* const centered = scratch[worker];
    for (int i = 0; i < count; ++i) {
      sample_kernels().subtract(patches.data + (first + i) * patches.row_stride, shift.data(),
                                centered + i * area, area);
    }
    std::fill(centered + count * area, centered + column_count * area, 0.f);
    sample_kernels().gather_rows({.values = centered,
                                  .offsets = offsets.data(),
                                  .segment_count = column_count,
                                  .length = width,
                                  .row_step = width},
                                 height, grid.row(row * height));
  });
  return grid;
}

Raster<float> copy_row_major(const Eigen::MatrixXf& matrix) {
  Raster<float> copy({static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols())});
  Eigen::MatrixXf::Map(copy.data(), matrix.cols(), matrix.rows()) = matrix.transpose();
  return copy;
}

}  // namespace

Projection2d project_2dpca(MatrixView patches, Size patch_size, double variance,
                           std::optional<int> threads) {
  check_range("the patch height", patch_size.height, 1, stages::max_patch_size);
  check_range("the patch width", patch_size.width, 1, stages::max_patch_size);
  check_matrix("patches", patches);
  if (patches.column_count != patch_size.pixels() || patches.column_stride != 1) {
    throw_invalid_argument("patches must have ", patch_size.pixels(),
                           " columns and a column_stride of 1, got ", patches.column_count, " and ",
                           patches.column_stride);
  }
  check_unit_interval("variance", variance);
  const int thread_count = resolve_thread_count(threads), count = patches.row_count;

  const Plane grid = arrange_in_grid(patches, patch_size, thread_count);
  const Pca2d pca = compute_2dpca(grid, patch_size, count, variance, thread_count);
  check_total_variance("patches", pca.total_variance, patches);
  Raster<float> features({count, pca.features.row_count()});
  array_kernels().transpose(pca.features.get_const_block(0), features.width(), count,
                            {features.data(), features.width()});
  return {.features = std::move(features),
          .left_projection = copy_row_major(pca.y),
          .right_projection = copy_row_major(pca.x)};
}

}  // namespace popout::stages
