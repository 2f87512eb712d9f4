// The main object: a model's logits, upsampled along the image's edges.
#include "maps/subject.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/connected_components.hpp"
#include "maps/postprocess.hpp"

namespace popout {
namespace detail {
namespace {

// Relative to the logit grid. Finer filter windows follow noise and texture, not the boundary.
constexpr double max_boundary_scale = 4;

// The resolution at which the guided filter's last models are fitted: by default, the logit grid.
Size compute_boundary_size(const NetworkInference& inference,
                           std::optional<std::int64_t> work_pixels) {
  const Size image_size = inference.source().size(), grid_size = inference.grid_image().size();
  const double scale = work_pixels ? std::min(std::sqrt(1.0 * *work_pixels / default_work_pixels),
                                              max_boundary_scale)
                                   : max_boundary_scale;
  const auto scale_length = [=](int length, int max_length) {
    return std::clamp(static_cast<int>(length * scale + 0.5), 1, max_length);
  };
  return {scale_length(grid_size.height, image_size.height),
          scale_length(grid_size.width, image_size.width)};
}

// Hysteresis: negates each enclosed component of `logits` < 0 that never reaches −saturation_logit.
// In the fast model's output, such a region is usually a printed label; in the accurate model's, a
// gap.
void fill_uncertain_holes(Plane& logits) {
  const ConnectedComponents components =
      label_components<float>(logits, [](float value) { return value < 0; });
  std::vector<char> is_background(components.count);
  for (const RowRun& run : components.runs) {
    const bool touches_border =
        run.y == 0 || run.y + 1 == logits.height() || run.begin == 0 || run.end == logits.width();
    const float* row = logits.row(run.y);
    is_background[run.label] |=
        touches_border || *std::min_element(row + run.begin, row + run.end) <= -saturation_logit;
  }
  for (const RowRun& run : components.runs) {
    if (is_background[run.label]) continue;
    for (int x = run.begin; x < run.end; ++x) logits(run.y, x) *= -1;
  }
}

// Writes the probabilities of `logits` to `out`. `image` is `source` at the size of `logits`.
void resample_probability(const ImageReader& source, const WorkingImage& image, const Plane& logits,
                          MapView out, int thread_count) {
  // The image adds detail only at sizes between that of `logits` and its own.
  const Size guide_size{std::clamp(out.size.height, logits.height(), source.size().height),
                        std::clamp(out.size.width, logits.width(), source.size().width)};
  if (guide_size == logits.size()) {
    resize_into(compute_subject_probability(logits), out, thread_count, 1);
  } else if (guide_size == out.size) {
    apply_guided_filter(source, image, logits, out, thread_count);
  } else {
    Plane map(guide_size);
    apply_guided_filter(source, image, logits, map, thread_count);
    resize_into(map, out, thread_count, 1);
  }
}

}  // namespace

void validate_options(const SubjectOptions& options) {
  check_work_pixels(options.work_pixels);
  if (options.model != Model::fast && options.model != Model::accurate) {
    throw_invalid_argument("model must be Model::fast or Model::accurate, got ",
                           static_cast<int>(options.model));
  }
}

NetworkInference infer_subject(const ImageReader& source, Model model, int thread_count) {
  NetworkInference inference(source, Branches::subject, thread_count, model);
  inference.refine_subject_roi(inference.logits.subject, refinement_weight);
  return inference;
}

void clamp_logits(Plane& logits) {
  for (float& value : logits) {
    value = std::min(std::max(value, -saturation_logit), saturation_logit);
  }
}

void write_subject(const NetworkInference& inference, const Plane& logits,
                   std::optional<std::int64_t> work_pixels, MapView out, int thread_count) {
  const ImageReader& source = inference.source();
  Plane clamped = logits.copy();
  clamp_logits(clamped);
  if (inference.model() == Model::fast) fill_uncertain_holes(clamped);
  const Size boundary_size = compute_boundary_size(inference, work_pixels);
  if (boundary_size == logits.size()) {
    resample_probability(source, inference.grid_image(), clamped, out, thread_count);
  } else {
    Plane refined(boundary_size);
    resample_probability(source, inference.grid_image(), clamped, refined, thread_count);
    for (float& value : refined) value = saturation_logit * (2 * value - 1);
    resample_probability(source, inference.make_image(boundary_size), refined, out, thread_count);
  }
  source.apply_alpha(out, thread_count);
}

}  // namespace detail

void subject(const ImageView& image, MapView out, const SubjectOptions& options) {
  using namespace detail;
  validate_options(options);
  check_buffer("out", out);
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  const NetworkInference inference = infer_subject(source, options.model, thread_count);
  write_subject(inference, inference.logits.subject, options.work_pixels, out, thread_count);
}

Map subject(const ImageView& image, const SubjectOptions& options) {
  return detail::allocate_and_fill_map<SubjectOptions>(subject, image, options);
}

}  // namespace popout
