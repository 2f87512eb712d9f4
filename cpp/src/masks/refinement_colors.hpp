// The color model for the pyramid levels above the coarsest.
#pragma once

#include <array>

#include "masks/color_likelihood.hpp"

namespace popout::detail {

// A color confidently belongs to one label if its absolute log ratio exceeds this.
constexpr float confident_log_ratio = 3.5f;

struct RefinementColors {
  ColorLikelihoodRatio log_ratio;
  // For each label: whether it has fine texture in the other label's colors, as a checkerboard or
  // graph paper does.
  std::array<bool, 2> is_textured;
};

// `coarse_image` is `image` downsampled to the size of `labels`. The model is fitted to its block
// means, which hide thin structures that the labels miss, unless a label is textured.
RefinementColors fit_refinement_colors(const Raster<Rgba>& image, const Raster<Rgba>& coarse_image,
                                       const Mask& labels);

}  // namespace popout::detail
