#include "masks/grabcut.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "masks/band_cut.hpp"
#include "masks/color_likelihood.hpp"
#include "masks/trimap.hpp"

namespace popout::detail {
namespace {

// The half-width of the band that each iteration cuts again.
constexpr int band_radius = 4;
// Iteration stops once the subject's area changes by less than this fraction.
constexpr double convergence_tolerance = 0.03;
constexpr int max_iteration_count = 6;

// Pixels with unary terms beyond these stay out of the graph.
constexpr float definite_background_threshold = -3, definite_foreground_threshold = 0.5f;
// If the image's border were a free boundary, the subject could flood a uniform background.
constexpr float border_penalty = 15;

// A subject with weak edges can shrink below collapse_fraction of the prior's area. The first cut
// is then repeated with less smoothness.
constexpr double collapse_fraction = 0.4;
constexpr int max_attempt_count = 3;
constexpr float smoothness_divisor = 3;
// A component stays if the prior is positive on min_overlap of it, or on min_small_overlap of one
// that is under small_component_fraction of the subject.
constexpr double small_component_fraction = 0.1, min_overlap = 0.02, min_small_overlap = 0.7;
// A hole under small_hole_fraction of the subject is filled, unless min_hole_evidence of its pixels
// are clearly background.
constexpr double small_hole_fraction = 0.01, min_hole_evidence = 0.1;

// Removes components that only share the subject's colors, and small ones with a weak prior.
void remove_unsupported_components(const Map& log_odds, Mask& labels) {
  const double small_area = small_component_fraction * count_foreground(labels);
  flip_small_components(
      labels, 1, labels.count(), [&](int y, int x) { return log_odds(y, x) > 0; },
      [&](double area, double overlap) {
        return overlap > (area < small_area ? min_small_overlap : min_overlap);
      });
}

// An eye or a button may have a background color. A true hole shows a uniform background, or has a
// negative prior.
void fill_small_holes(const Raster<Rgba>& image, const Map& log_odds,
                      const ColorLikelihoodRatio& colors, Mask& labels) {
  const double small_area = small_hole_fraction * count_foreground(labels);
  flip_small_components(
      labels, 0, small_area,
      [&](int y, int x) { return log_odds(y, x) < 0 || colors.is_uniform_background(image(y, x)); },
      [](double, double evidence) { return evidence > min_hole_evidence; });
}

// Returns the energy that each pixel saves by being foreground.
Map compute_unary_terms(const Raster<Rgba>& image, const Map& log_odds, GrabCutWeights weights,
                        const ColorLikelihoodRatio& colors) {
  Map unary_terms(log_odds.size());
  for (int y = 0; y < unary_terms.height(); ++y) {
    for (int x = 0; x < unary_terms.width(); ++x) {
      const bool is_on_border =
          y == 0 || x == 0 || y + 1 == unary_terms.height() || x + 1 == unary_terms.width();
      unary_terms(y, x) = colors(image(y, x)) + weights.prior_weight * log_odds(y, x) +
                          weights.bias - (is_on_border && log_odds(y, x) < 0 ? border_penalty : 0);
    }
  }
  return unary_terms;
}

}  // namespace

Mask run_grabcut(const Raster<Rgba>& image, const Map& log_odds, const Mask& trimap,
                 GrabCutWeights weights) {
  const Mask prior_labels = threshold_at_zero(log_odds);
  ColorLikelihoodRatio colors(image, prior_labels);
  const double prior_area = count_foreground(prior_labels);
  Map unary_terms = compute_unary_terms(image, log_odds, weights, colors);
  Energy energy{[&](int y, int x) { return unary_terms(y, x); },
                weights.smoothness * static_cast<float>(std::sqrt(prior_area + 1))};
  Mask labels(log_odds.size());
  for (int attempt = 1;; ++attempt, energy.smoothness /= smoothness_divisor) {
    for (std::size_t i = 0; i < labels.count(); ++i)
      labels[i] = unary_terms[i] > definite_background_threshold ? unknown_bit : 0;
    apply_trimap(trimap, labels);
    cut_band(image, energy, labels, 1);
    remove_unsupported_components(log_odds, labels);
    if (attempt == max_attempt_count || count_foreground(labels) >= collapse_fraction * prior_area)
      break;
  }
  for (int iteration = 1; iteration < max_iteration_count; ++iteration) {
    const double previous_area = count_foreground(labels);
    colors.refit(image, labels);
    unary_terms = compute_unary_terms(image, log_odds, weights, colors);
    mark_boundary_unknown(labels, band_radius);
    for (std::size_t i = 0; i < labels.count(); ++i) {
      if (labels[i] == 1 && unary_terms[i] < definite_foreground_threshold)
        labels[i] |= unknown_bit;
    }
    apply_trimap(trimap, labels);
    cut_band(image, energy, labels, 1);
    if (std::abs(count_foreground(labels) - previous_area) <= convergence_tolerance * previous_area)
      break;
  }
  remove_unsupported_components(log_odds, labels);
  fill_small_holes(image, log_odds, colors, labels);
  apply_trimap(trimap, labels);
  return labels;
}

}  // namespace popout::detail
