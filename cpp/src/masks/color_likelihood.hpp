// The likelihood ratio of a color under the foreground and background mixtures.
#pragma once

#include <cmath>

#include "masks/color_mixture.hpp"

namespace popout::detail {

class ColorLikelihoodRatio {
 public:
  // Both fit the mixtures to the visible pixels of `image`. `labels` is 0 or 1, and has its size.
  ColorLikelihoodRatio(const Raster<Rgba>& image, const Mask& labels);
  void refit(const Raster<Rgba>& image, const Mask& labels);

  // Returns the log ratio, compressed into ±max_log_odds so that no pixel outweighs its neighbors.
  float operator()(Rgba color) const {
    const float log_odds =
        background_.compute_cost(color) - foreground_.compute_cost(color) + visibility_log_odds_;
    return log_odds / (1 + std::abs(log_odds) / max_log_odds);
  }

  // Whether `color` belongs to a large, uniform background, such as a studio's.
  bool is_uniform_background(Rgba color) const {
    return background_.compute_cost(color) < max_uniform_cost;
  }

 private:
  static constexpr float max_log_odds = 10;
  static constexpr float max_uniform_cost = 7;  // that of a single Gaussian with σ = 10 levels

  ColorMixture background_, foreground_;
  // Where most of the background is transparent, a visible pixel is unlikely to belong to it.
  float visibility_log_odds_;
};

}  // namespace popout::detail
