// GrabCut's color model of the foreground or the background: a Gaussian mixture.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "popout/regions.hpp"

namespace popout::detail {

class ColorMixture {
 public:
  static constexpr int component_count = 8;

  // Initializes the components by repeatedly splitting the cluster with the largest scatter.
  explicit ColorMixture(const std::vector<Rgba>& samples);
  // Assigns each sample to its most likely component, then refits the components.
  void refit(const std::vector<Rgba>& samples);

  // Returns the negative log-likelihood under the most likely component, up to a constant.
  float compute_cost(Rgba color) const {
    const ComponentArray costs = compute_component_costs(color);
    static_assert(component_count == 8);
    std::array<float, 4> pair_minima;
#pragma omp simd
    for (int k = 0; k < 4; ++k) pair_minima[k] = costs[k] < costs[k + 4] ? costs[k] : costs[k + 4];
    return std::min(std::min(pair_minima[0], pair_minima[1]),
                    std::min(pair_minima[2], pair_minima[3]));
  }

  struct Moments;

 private:
  using ComponentArray = std::array<float, component_count>;

  ComponentArray compute_component_costs(Rgba color) const {
    ComponentArray costs;
#pragma omp simd
    for (int k = 0; k < component_count; ++k) {
      const float r = color.r - mean_[0][k], g = color.g - mean_[1][k], b = color.b - mean_[2][k];
      costs[k] =
          offset_[k] +
          r * (quadratic_form_[0][k] * r + quadratic_form_[1][k] * g + quadratic_form_[2][k] * b) +
          g * (quadratic_form_[3][k] * g + quadratic_form_[4][k] * b) +
          quadratic_form_[5][k] * b * b;
    }
    return costs;
  }
  void fit(const std::array<Moments, component_count>& clusters);

  std::array<ComponentArray, 3> mean_{};
  std::array<ComponentArray, 6>
      quadratic_form_{};  // Half the Mahalanobis form's rr, rg, rb, gg, gb and bb terms.
  ComponentArray offset_{};
};

}  // namespace popout::detail
