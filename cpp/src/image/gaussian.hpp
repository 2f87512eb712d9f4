// Sampled Gaussians. `sigma` is in samples.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace popout::detail {

// Returns exp(−d² / 2σ²) at `length` samples, where d is the distance from their center.
inline std::vector<float> make_gaussian_window(int length, double sigma) {
  std::vector<float> weights(length);
  for (int i = 0; i < length; ++i) {
    const double distance = i - (length - 1) / 2.0;
    const double z = distance == 0 ? 0 : distance / sigma;  // `sigma` may be 0
    weights[i] = static_cast<float>(std::exp(-z * z / 2));
  }
  return weights;
}

// Returns a window of 2 × radius + 1 samples, normalized to a sum of 1.
inline std::vector<float> make_gaussian_kernel(int radius, double sigma) {
  std::vector<float> weights = make_gaussian_window(2 * radius + 1, sigma);
  const auto total = static_cast<float>(std::accumulate(weights.begin(), weights.end(), 0.0));
  for (float& weight : weights) weight /= total;
  return weights;
}

}  // namespace popout::detail
