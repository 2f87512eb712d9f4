#include "crops/crop_map.hpp"

#include "image/statistics.hpp"
#include "maps/guided_filter.hpp"
#include "popout/maps.hpp"
#include "popout/regions.hpp"
#include "runtime/threads.hpp"

namespace popout {
namespace detail {
namespace {

// A component of the crop map. Its sum is `weight` × mean / (mean + `half_weight_area`), so a small
// head counts nearly as much as a large one, but a faint false response does not.
struct Term {
  float weight, half_weight_area;
};

// Validated on DUTS-TR and OSIE, except for headlines_term, which is an estimate.
constexpr Term subject_term{1, 0.002f};
constexpr Term gaze_term{0.3f, 0};
constexpr Term heads_term{4, 0.01f};
constexpr Term headlines_term{2, 0.005f};
// Added to the head logits, since a cut head costs more than a false positive.
constexpr float head_logit_bias = 2.2f;

void add_term(const Plane& plane, Term term, Plane& map) {
  const double mean = sum_values(plane) / plane.count() + term.half_weight_area;
  if (mean > 0) array_kernels().add(plane.data(), term.weight / mean, map.data(), map.count());
}

Plane compute_head_probability(const NetworkInference& inference) {
  Plane logits = inference.logits.heads.copy();
  for (float& value : logits) value += head_logit_bias;
  return compute_subject_probability(logits);
}

}  // namespace

Plane compute_working_crop_map(const NetworkInference& inference, ConstMapView subject) {
  const WorkingImage& image = inference.grid_image();
  const Size size = compute_working_size(inference.source().size(), default_work_pixels);
  if (is_blank(image.rgb)) return Plane(size, 0);
  Plane map(image.size(), 0), gaze(image.size());
  array_kernels().exponential(inference.logits.gaze.data(), 1, gaze.data(), gaze.count());
  add_term(resize(subject, image.size()), subject_term, map);
  add_term(gaze, gaze_term, map);
  add_term(compute_head_probability(inference), heads_term, map);
  add_term(compute_subject_probability(inference.logits.headlines), headlines_term, map);
  map = resize(map, size);
  if (!image.alpha.empty()) {
    array_kernels().multiply(map.data(), resize(image.alpha, size).data(), 1, map.data(),
                             map.count());
  }
  if (const float peak = compute_min_max(map).max_value; peak > 0) {
    for (float& value : map) value /= peak;
  }
  return map;
}

}  // namespace detail

Map crop_map(const ImageView& image, const CropMapOptions& options) {
  using namespace detail;
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  const NetworkInference inference(source, Branches::all, thread_count);
  return compute_working_crop_map(inference, compute_subject_probability(inference.logits.subject));
}

}  // namespace popout
