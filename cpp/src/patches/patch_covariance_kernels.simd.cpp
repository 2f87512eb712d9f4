#include "patches/patch_covariance_kernels.hpp"

#include <cstddef>

namespace popout::detail {
namespace {

using Index = std::ptrdiff_t;

void slide_right(double* sums, int p, double* increments, StripEnds ends) {
  const Index size = 3 * p * p, width = 3 * (p - 1);
  for (int y = 0; y < p; ++y) {
    for (int a = 0; a < width; ++a) {
      double* const __restrict increment = increments + a * p * width;
      const double* const __restrict source = sums + (3 * p * y + a) * size + 3 * p * y;
      double* const __restrict target = sums + (3 * p * y + a + 3) * size + 3 * p * y + 3;
      for (int lag = 0; y + lag < p; ++lag) {
        for (Index b = 0; b < width; ++b)
          target[3 * p * lag + b] = source[3 * p * lag + b] + increment[lag * width + b];
      }
      if (y + 1 == p) continue;
      const Index row = y * width;
      const double right_added = ends.right_added[row + a],
                   right_removed = ends.right_removed[row + a];
      const double left_added = ends.left_added[row + a], left_removed = ends.left_removed[row + a];
      for (Index i = row; i < (p - 1) * width; ++i) {
        increment[i - row] += right_added * ends.right_added[i] -
                              right_removed * ends.right_removed[i] -
                              left_added * ends.left_added[i] + left_removed * ends.left_removed[i];
      }
    }
  }
}

void subtract_mean_product(double* __restrict sums, int size, double scale,
                           const double* __restrict mean) {
  for (int column = 0; column < size; ++column, sums += size) {
    for (int row = column; row < size; ++row)
      sums[row] = sums[row] * scale - mean[column] * mean[row];
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(PatchCovarianceKernels, patch_covariance_kernels, .slide_right = slide_right,
                      .subtract_mean_product = subtract_mean_product);

}  // namespace popout::detail
