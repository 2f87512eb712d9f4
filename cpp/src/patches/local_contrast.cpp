// The weights are separable, so the sum over all pairs is G(1)·‖Z‖² − 2·Z·G(Z) + G(‖Z‖²), where G
// is a normalized Gaussian blur over the grid. G excludes each patch's own term, which is zero in
// the result and would cause catastrophic cancellation for a small `sigma`.
#include "patches/local_contrast.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/gaussian.hpp"
#include "patches/patch_grid_kernels.hpp"
#include "runtime/cancellation.hpp"

namespace popout::detail {
namespace {

// Weights beyond this many σ are below 1e-9, which a float sum cannot resolve.
constexpr double truncation_sigmas = 4.6;

// The Gaussian weights along one axis of `length` patches.
class NeighborWeights {
 public:
  NeighborWeights(int length, double sigma)
      : radius_(static_cast<int>(std::min(truncation_sigmas * sigma, length - 1.0))),
        weights_(make_gaussian_window(2 * radius_ + 1, sigma / std::sqrt(2.0))),
        scales_({1, length}) {
    std::vector<double> prefix_sums{0};
    for (const float weight : weights_) prefix_sums.push_back(prefix_sums.back() + weight);
    for (int i = 0; i < length; ++i) {
      const int first = radius_ - std::min(radius_, i);
      const int last = radius_ + std::min(radius_, length - 1 - i);
      scales_[i] = static_cast<float>(1 / (prefix_sums[last + 1] - prefix_sums[first]));
    }
    weights_[radius_] = 0;
  }

  AxisBlur get_axis_blur() const {
    return {scales_.width(), radius_, weights_.data(), scales_.data()};
  }

 private:
  int radius_;
  std::vector<float> weights_;
  Plane scales_;
};

}  // namespace

Plane compute_grid_local_contrast(const FeatureMatrix& features, const float* energy, Size grid,
                                  double sigma) {
  const ArrayKernels& kernels = array_kernels();
  const int count = features.column_count();
  const NeighborWeights vertical(grid.height, sigma), horizontal(grid.width, sigma);
  Plane scratch(
      {2 * grid.height, grid.width + 2 * horizontal.get_axis_blur().radius + kernels.lanes}, 0.f);
  Plane blurred({1, count + kernels.lanes});
  const auto blur_neighbors = [&](const float* values) {
    throw_if_cancelled();
    patch_grid_kernels().blur_neighbors(vertical.get_axis_blur(), horizontal.get_axis_blur(),
                                        values, blurred.data(), {scratch.data(), scratch.width()});
    return blurred.data();
  };
  Plane contrast(grid, 1.f);
  float* const total = contrast.data();
  kernels.multiply(energy, blur_neighbors(total), 1, total, count);
  kernels.add(blur_neighbors(energy), 1, total, count);
  for (int f = 0; f < features.row_count(); ++f) {
    kernels.add_product(features.row(f), blur_neighbors(features.row(f)), -2, total, count);
  }
  return contrast;
}

}  // namespace popout::detail
