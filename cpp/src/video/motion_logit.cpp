#include "video/motion_logit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/statistics.hpp"
#include "maps/guided_filter.hpp"

namespace popout::detail::video {
namespace {

// The motion logit is logit_slope × (the z-score of the residual speed − neutral_z_score).
constexpr float neutral_z_score = 1.4f, logit_slope = 4;
// Flow extends past object boundaries, so this bound lets motion position the fast model's
// refinement pass but never override it. The accurate model seldom runs that pass: its bound is 0.
constexpr float max_motion_logit = 4;
// The weight of the previous motion logit, which persists through a pause or a repeated frame.
constexpr float static_decay = 0.8f, moving_decay = 0.4f;
// Lower activity is set to 0, so that a scene that stops moving gets the still image's map.
constexpr float min_activity = 1e-3f;

// A pixel's uncertainty falls from 1 to 0 as the magnitude of its logit rises over this ramp. The
// pixel is confident from the middle of the ramp.
constexpr float uncertainty_ramp_start = 4, uncertainty_ramp_end = 8;
constexpr float confident_logit = (uncertainty_ramp_start + uncertainty_ramp_end) / 2;
// Motion counts as the fraction of the foreground that is faster than moving_z_score rises over
// this ramp. A gesturing speaker, or one with a passer-by behind, stays below it.
constexpr float moving_z_score = 0.4f;
constexpr double moving_ramp_start = 0.25, moving_ramp_end = 0.5;
// This fraction of the frame is assumed to be moving foreground, so that motion counts if the
// network finds nothing.
constexpr float prior_moving_area = 0.002f;
// Absence of motion stops counting as the confident fraction of the foreground rises over this
// ramp: an uncertain, static part of a confident subject is usually its torso.
constexpr double confident_ramp_start = 0.35, confident_ramp_end = 0.6;

// The weight of the motion logit rises to camouflage_weight as the ratio of the foreground area to
// the moving area falls over this ramp.
constexpr float camouflage_weight = 1.5f;
constexpr double camouflage_ramp_start = 0.25, camouflage_ramp_end = 0.1;

struct ForegroundStatistics {
  float moving_fraction;  // weighted by confidence
  float confident_fraction;
};

ForegroundStatistics measure_foreground(const MotionLogit& motion, const Plane& logits) {
  const float moving_threshold = logit_slope * (moving_z_score - neutral_z_score) * motion.activity;
  float total_weight = prior_moving_area * logits.count(), moving_weight = total_weight;
  int foreground_count = 0, confident_count = 0;
  for (std::size_t i = 0; i < logits.count(); ++i) {
    if (logits[i] <= 0) continue;
    const float weight = std::min(logits[i] / confident_logit, 1.f);
    total_weight += weight;
    moving_weight += motion.values[i] > moving_threshold ? weight : 0;
    ++foreground_count;
    confident_count += logits[i] > confident_logit;
  }
  return {moving_weight / total_weight, confident_count / (foreground_count + 1.f)};
}

}  // namespace

MotionLogit update_motion_logit(const MotionLogit& previous, ResidualMotion residual,
                                const FlowWarp& warp) {
  const float decay =
      previous.values.empty() ? 0 : std::lerp(static_decay, moving_decay, residual.activity);
  const float activity = std::lerp(residual.activity, previous.activity, decay);
  if (activity < min_activity) return {};
  Plane values = std::move(residual.speed_z_score);
  array_kernels().affine(values.data(), -neutral_z_score, logit_slope * residual.activity,
                         no_upper_bound, values.data(), values.count());
  if (!previous.values.empty()) warp.blend(previous.values, decay, values);
  return {std::move(values), activity};
}

float add_motion_logit(const MotionLogit& motion, Model model, Plane& logits) {
  if (motion.values.empty()) return 0;
  const auto [moving_fraction, confident_fraction] = measure_foreground(motion, logits);
  const float positive_weight = linear_step(moving_fraction, moving_ramp_start, moving_ramp_end);
  const float negative_weight =
      positive_weight * linear_step(confident_fraction, confident_ramp_end, confident_ramp_start);
  const float max_value = model == Model::fast ? max_motion_logit : 0;
  for (std::size_t i = 0; i < logits.count(); ++i) {
    const float uncertainty =
        linear_step(std::abs(logits[i]), uncertainty_ramp_end, uncertainty_ramp_start);
    const float value = std::min(motion.values[i], max_value);
    logits[i] += uncertainty * (value > 0 ? positive_weight : negative_weight) * value;
  }
  return negative_weight * motion.activity;
}

float estimate_camouflage(const MotionLogit& motion, const Plane& logits) {
  if (motion.values.empty()) return 0;
  int moving_count = 0, foreground_count = 0;
  for (std::size_t i = 0; i < motion.values.count(); ++i) {
    moving_count += motion.values[i] > 0;
    foreground_count += logits[i] > 0;
  }
  return linear_step(foreground_count / (moving_count + 1.0), camouflage_ramp_start,
                     camouflage_ramp_end);
}

void add_camouflaged_subject(const MotionLogit& motion, float camouflage, Plane& logits) {
  const float weight = camouflage_weight * camouflage;
  if (weight == 0) return;
  for (std::size_t i = 0; i < motion.values.count(); ++i) {
    logits[i] = std::min(logits[i] + weight * std::max(motion.values[i], 0.f), saturation_logit);
  }
}

}  // namespace popout::detail::video
