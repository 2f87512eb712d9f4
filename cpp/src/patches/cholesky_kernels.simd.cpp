#include "patches/cholesky_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

bool eliminate_pair(Strided<double> matrix, int size, int k) {
  const auto row = [=](int i) { return matrix.data + i * matrix.stride; };
  const auto normalize_pivot_row = [=](int i) {
    if (!(row(i)[i] > 0)) return false;
    const double scale = 1 / __builtin_sqrt(row(i)[i]);
    row(i)[i] = 1;
    for (Index j = 0; j < matrix.stride; ++j) row(i)[j] *= scale;
    return true;
  };
  if (!normalize_pivot_row(k)) return false;
  if (k + 1 == size) return true;
  double *first = row(k), *second = row(k + 1);
  const double multiplier = first[k + 1];
  second[k] = 0;
  for (Index j = 0; j < matrix.stride; ++j) second[j] -= multiplier * first[j];
  if (!normalize_pivot_row(k + 1)) return false;
  for (int i = k + 2; i < size; ++i) {
    // By symmetry, a pivot's row contains the multipliers of the rows below.
    const double f = first[i], g = second[i];
    double* __restrict target = row(i);
    for (Index j = 0; j < matrix.stride; ++j) target[j] = target[j] - f * first[j] - g * second[j];
    target[k] = -f * first[k] - g * second[k];
    target[k + 1] = -g * second[k + 1];
  }
  return true;
}

}  // namespace

POPOUT_DEFINE_KERNELS(CholeskyKernels, cholesky_kernels, .eliminate_pair = eliminate_pair);

}  // namespace popout::detail
