#include "masks/pyramid_cut.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "image/boxes.hpp"
#include "image/pyramid.hpp"
#include "masks/band_cut.hpp"
#include "masks/grabcut.hpp"
#include "masks/thin_structures.hpp"
#include "masks/trimap.hpp"

namespace popout::detail {
namespace {

// The coarsest level has at most coarse_pixel_count pixels, or as many more, up to
// max_coarse_pixel_count, as leave the subject min_subject_pixel_count.
constexpr double coarse_pixel_count = 16'000, max_coarse_pixel_count = 1'000'000;
constexpr double min_subject_pixel_count = 64;

// A component under this fraction of the subject is removed unless its mean log-odds, with the
// colors' at this weight, exceed min_component_evidence.
constexpr double small_component_fraction = 0.1, min_component_evidence = 2.2;
constexpr float component_color_weight = 0.25f;

// One banded cut. Its unary terms are color_weight × the color log ratio + prior_weight × the prior
// log-odds + bias.
struct Refinement {
  int radius;  // The band's half-width, in pixels of its own level.
  float smoothness, color_weight, prior_weight, bias;
};

struct CutParameters {
  // Without it, the coarsest level is the thresholded prior.
  std::optional<GrabCutWeights> coarse;
  // The first refinement may still reshape the boundary. Later ones only sharpen it.
  Refinement reshape, sharpen;
  float contrast_floor;  // As in Energy.
  // The prior's confident pixels are fixed on this many of the coarsest levels.
  int trimap_level_count;
  TrimapOptions trimap;
};

// Chosen on the validation sets. A negative coarse bias discourages stray components, and a
// positive fine one erosion.
constexpr CutParameters caller_parameters{
    .coarse = {{.prior_weight = 0.6f, .bias = -0.2f, .smoothness = 0.35f}},
    .reshape =
        {.radius = 6, .smoothness = 16, .color_weight = 1, .prior_weight = 1.5f, .bias = 0.3f},
    .sharpen =
        {.radius = 2, .smoothness = 8, .color_weight = 1, .prior_weight = 1.5f, .bias = 0.3f},
    .contrast_floor = 1,
    .trimap_level_count = 0,
    .trimap = {}};
constexpr CutParameters fast_parameters{
    .coarse = {{.prior_weight = 1.2f, .bias = -0.2f, .smoothness = 0.35f}},
    .reshape = {.radius = 4, .smoothness = 24, .color_weight = 1, .prior_weight = 2.5f, .bias = 0},
    .sharpen = {.radius = 2, .smoothness = 8, .color_weight = 1, .prior_weight = 1.5f, .bias = 0},
    .contrast_floor = 30,
    .trimap_level_count = 2,
    .trimap = {.radius = 1, .threshold = 2.5f, .ridge_threshold = 2}};
constexpr CutParameters accurate_parameters{
    .coarse = {},
    .reshape =
        {.radius = 4, .smoothness = 24, .color_weight = 0.5f, .prior_weight = 2.5f, .bias = 0},
    .sharpen = {.radius = 3, .smoothness = 6, .color_weight = 1, .prior_weight = 2, .bias = -0.3f},
    .contrast_floor = 50,
    .trimap_level_count = 4,
    .trimap = {.radius = 2, .threshold = 2.55f, .ridge_threshold = 0}};

CutParameters get_parameters(const Prior& prior) {
  if (!prior.model()) return caller_parameters;
  return prior.model() == Model::fast ? fast_parameters : accurate_parameters;
}

// Marks the band around the boundary as unknown, and the labels that contradict `log_odds`, but
// fixes the pixels of which it is confident.
void mark_unknown_within_trimap(const Map& log_odds, TrimapOptions options, int radius,
                                MaskView labels, int thread_count) {
  const Mask trimap = make_trimap(log_odds, options, thread_count);
  apply_trimap(trimap, labels);
  mark_boundary_unknown(labels, radius, thread_count);
  for (int y = 0; y < log_odds.height(); ++y) {
    std::transform(log_odds.row(y), log_odds.row(y + 1), labels.row(y), labels.row(y),
                   [](float value, std::uint8_t label) {
                     return (value > 0) == (label & 1) ? label : (value > 0) | unknown_bit;
                   });
  }
  apply_trimap(trimap, labels);
}

// Removes small components of which neither the prior nor the colors are confident.
void remove_weak_components(const Raster<Rgba>& image, const Prior& prior,
                            const ColorLikelihoodRatio& colors, MaskView labels) {
  const double small_area = small_component_fraction * prior.subject_fraction() * image.count();
  const Prior::Sampler sample_log_odds(prior, image.size());
  const auto compute_evidence = [&](int y, int x) {
    return sample_log_odds(y, x) + component_color_weight * colors(image(y, x));
  };
  flip_small_components(labels, 1, small_area, compute_evidence,
                        [](double, double evidence) { return evidence > min_component_evidence; });
}

// Refines `labels` of level `level_index` at each finer level, and writes level 0 into `out`.
void refine_levels(const ImageLevels& levels, int level_index, Mask labels, const Prior& prior,
                   const CutParameters& parameters, CutResolution resolution, MaskView out,
                   int thread_count) {
  if (level_index == 0) {
    for (int y = 0; y < labels.height(); ++y)
      std::copy_n(labels.row(y), labels.width(), out.row(y));
    return;
  }
  const RefinementColors colors = fit_refinement_colors(levels[0], levels[level_index], labels);
  for (int index = level_index - 1; index >= 0; --index) {
    const Raster<Rgba>& image = levels[index];
    const int depth = levels.coarsest_index() - index;
    const Refinement step = depth == 1 ? parameters.reshape : parameters.sharpen;
    Mask finer = index > 0 ? Mask(image.size()) : Mask();
    const MaskView view = index > 0 ? finer : out;
    upsample_labels_2x(labels, view, thread_count);
    if (index == 0 && resolution == CutResolution::half) break;
    if (depth < parameters.trimap_level_count) {
      mark_unknown_within_trimap(prior.compute_log_odds(image.size(), thread_count),
                                 parameters.trimap, step.radius, view, thread_count);
    } else {
      mark_boundary_unknown(view, step.radius, thread_count);
    }
    mark_thin_structures_unknown(image, colors, view, thread_count);
    const Prior::Sampler sample_log_odds(prior, image.size());
    const auto compute_unary_term = [&](int y, int x) {
      return step.color_weight * colors.log_ratio(image(y, x)) +
             step.prior_weight * sample_log_odds(y, x) + step.bias;
    };
    cut_band(image, {compute_unary_term, step.smoothness, parameters.contrast_floor}, view,
             thread_count);
    const bool is_last_trimap_level =
        depth == std::min(parameters.trimap_level_count - 1, levels.coarsest_index());
    if (is_last_trimap_level && !parameters.coarse)
      remove_weak_components(image, prior, colors.log_ratio, view);
    labels = std::move(finer);
  }
}

}  // namespace

ImageLevels::ImageLevels(const Raster<Rgba>& image, bool has_transparency, double subject_fraction,
                         int thread_count)
    : image_(image) {
  const double max_pixel_count =
      std::clamp(subject_fraction > 0 ? 4 * min_subject_pixel_count / subject_fraction : 0,
                 coarse_pixel_count, max_coarse_pixel_count);
  while ((*this)[coarsest_index()].count() > max_pixel_count) {
    halvings_.push_back(downsample_2x((*this)[coarsest_index()], has_transparency, thread_count));
  }
}

void segment_levels(const ImageLevels& levels, const Prior& prior, CutResolution resolution,
                    MaskView out, int thread_count) {
  if (prior.subject_fraction() == 0) {
    return fill_box<std::uint8_t>(out, {0, 0, out.size.width, out.size.height}, 0);
  }
  const CutParameters parameters = get_parameters(prior);
  const Raster<Rgba>& image = levels[levels.coarsest_index()];
  const Map log_odds = prior.compute_log_odds(image.size());
  const Mask trimap =
      parameters.trimap_level_count > 0 ? make_trimap(log_odds, parameters.trimap) : Mask();
  Mask labels = parameters.coarse ? run_grabcut(image, log_odds, trimap, *parameters.coarse)
                                  : threshold_at_zero(log_odds);
  refine_levels(levels, levels.coarsest_index(), std::move(labels), prior, parameters, resolution,
                out, thread_count);
}

void refine_labels(const ImageLevels& levels, int level_index, Mask labels, MaskView out,
                   int thread_count) {
  Map map(labels.size());
  std::copy(labels.begin(), labels.end(), map.begin());
  refine_levels(levels, level_index, std::move(labels), Prior(map), caller_parameters,
                CutResolution::full, out, thread_count);
}

}  // namespace popout::detail
