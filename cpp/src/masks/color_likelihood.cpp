#include "masks/color_likelihood.hpp"

#include <algorithm>
#include <vector>

#include "masks/band_cut.hpp"

namespace popout::detail {
namespace {

constexpr std::size_t samples_per_label = 1'000;

// Each label has its own stride, so a small subject gets as many samples as a large one.
std::vector<Rgba> sample_colors(const Raster<Rgba>& image, const Mask& labels, std::uint8_t label) {
  const std::size_t step = 1 + std::count(labels.begin(), labels.end(), label) / samples_per_label;
  std::vector<Rgba> colors;
  for (std::size_t i = 0; i < labels.count(); i += step) {
    if (labels[i] == label && image[i].a >= min_visible_alpha) colors.push_back(image[i]);
  }
  return colors;
}

float compute_transparent_ratio(const Raster<Rgba>& image, const Mask& labels) {
  int transparent_count = 0, visible_count = 1;
  for (std::size_t i = 0; i < labels.count(); ++i) {
    transparent_count += image[i].a < min_visible_alpha;
    visible_count += image[i].a >= min_visible_alpha && labels[i] == 0;
  }
  return static_cast<float>(transparent_count) / visible_count;
}

}  // namespace

ColorLikelihoodRatio::ColorLikelihoodRatio(const Raster<Rgba>& image, const Mask& labels)
    : background_(sample_colors(image, labels, 0)),
      foreground_(sample_colors(image, labels, 1)),
      visibility_log_odds_(std::log1p(compute_transparent_ratio(image, labels))) {}

void ColorLikelihoodRatio::refit(const Raster<Rgba>& image, const Mask& labels) {
  background_.refit(sample_colors(image, labels, 0));
  foreground_.refit(sample_colors(image, labels, 1));
}

}  // namespace popout::detail
