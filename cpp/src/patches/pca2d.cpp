#include "patches/pca2d.hpp"

#include "image/resample.hpp"
#include "patches/patch_grid_kernels.hpp"
#include "patches/principal_components.hpp"
#include "patches/worker_scratch.hpp"
#include "runtime/costs.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::MatrixXf;

// The patch grid, split into blocks that are small enough to sum in float, and whose patch rows fit
// in the cache.
class GridBlocks {
 public:
  GridBlocks(const Plane& plane, Size patch_size)
      : plane_(plane),
        patch_size_(patch_size),
        grid_{plane.height() / patch_size.height, plane.width() / patch_size.width} {
    constexpr int max_block_width = 1024, max_block_pixels = 125'000;
    block_.width = std::min(grid_.width, max_block_width / patch_size.width);
    const int max_row_count =
        divide_up(max_block_pixels, block_.width * patch_size.height * patch_size.width);
    block_.height = divide_up(grid_.height, divide_up(grid_.height, max_row_count));
  }

  Size grid() const { return grid_; }
  int count() const { return column_count() * divide_up(grid_.height, block_.height); }

  // Calls task(block_index, patches, first_patch_index, scratch) for each block.
  template <class Task>
  void for_each_block(double nanoseconds_per_pixel, int thread_count, Task task) const {
    thread_count = choose_thread_count(nanoseconds_per_pixel * plane_.count(), thread_count);
    WorkerScratch scratch(thread_count, patch_grid_kernels().get_scratch_size(
                                            patch_size_.height, patch_size_.width, block_.width));
    parallel_for(count(), thread_count, [&](int block, int worker) {
      const int top = block / column_count() * block_.height;
      const int left = block % column_count() * block_.width;
      const PatchBlock patches{
          .pixels = {&plane_(top * patch_size_.height, left * patch_size_.width), plane_.width()},
          .patch_height = patch_size_.height,
          .patch_width = patch_size_.width,
          .row_count = std::min(block_.height, grid_.height - top),
          .column_count = std::min(block_.width, grid_.width - left)};
      task(block, patches, top * grid_.width + left, scratch[worker]);
    });
  }

 private:
  int column_count() const { return divide_up(grid_.width, block_.width); }

  const Plane& plane_;
  Size patch_size_, grid_, block_;
};

// Returns the output of `compute_scatter_sums`, summed over all `blocks`.
Eigen::VectorXd sum_scatters(const GridBlocks& blocks, Size patch_size, int thread_count) {
  const auto [h, w] = patch_size;
  MatrixXf sums(h * w + w * (w + 1) / 2 + h * (h + 1) / 2, blocks.count());
  blocks.for_each_block(cost::pass + cost::multiply_add * (h + w) / 2, thread_count,
                        [&](int block, const PatchBlock& patches, int, float* scratch) {
                          patch_grid_kernels().compute_scatter_sums(patches, &sums(0, block),
                                                                    scratch);
                        });
  Eigen::VectorXd total = Eigen::VectorXd::Zero(sums.rows());
  for (const auto& block_sums : sums.colwise()) total += block_sums.cast<double>();
  return total;
}

}  // namespace

Pca2d compute_2dpca(const Plane& plane, Size patch_size, int patch_count, double variance,
                    int thread_count) {
  const auto [h, w] = patch_size;
  const GridBlocks blocks(plane, patch_size);
  const Eigen::VectorXd means = sum_scatters(blocks, patch_size, thread_count) / patch_count;
  const Eigen::Map<const MatrixXd> mean(means.data(), h, w);  // eq. 1
  const double* products = &means[h * w];
  const MatrixXd row_scatter = unpack_symmetric(products, w) - mean.transpose() * mean;  // eq. 2
  const MatrixXd column_scatter =
      unpack_symmetric(products + w * (w + 1) / 2, h) - mean * mean.transpose();  // eq. 3
  MatrixXf x = select_components_by_variance(row_scatter, variance).vectors.cast<float>();
  MatrixXf y = select_components_by_variance(column_scatter, variance).vectors.cast<float>();

  const ProjectionBases bases{.x = x.data(),
                              .y = y.data(),
                              .x_count = static_cast<int>(x.cols()),
                              .y_count = static_cast<int>(y.cols())};
  const Size grid = blocks.grid();
  FeatureMatrix features(bases.x_count * bases.y_count, static_cast<int>(grid.pixels()));
  blocks.for_each_block(
      cost::pass, thread_count, [&](int, const PatchBlock& patches, int first, float* scratch) {
        patch_grid_kernels().project_patches(patches, bases, features.get_block(0, first),
                                             grid.width, scratch);  // eq. 4
      });
  // Subtracting the mean Z is equivalent to subtracting the mean patch, and touches fewer values.
  for (int f = 0; f < features.row_count(); ++f) {
    float* const row = features.row(f);
    const auto row_mean = static_cast<float>(array_kernels().sum(row, patch_count) / patch_count);
    array_kernels().affine(row, -row_mean, 1, no_upper_bound, row, patch_count);
  }
  return {grid, std::move(x), std::move(y), row_scatter.trace(), std::move(features)};
}

}  // namespace popout::detail
