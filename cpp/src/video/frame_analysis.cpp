#include "video/frame_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>
#include <variant>

#include "maps/methods.hpp"
#include "maps/subject.hpp"
#include "runtime/threads.hpp"

namespace popout::detail::video {
namespace {

// The weight of the warped previous map. It is lower under motion, because the flow is inexact.
constexpr float static_history_weight = 0.75f, moving_history_weight = 0.4f;
// Motion positions the refinement pass better, so that pass's weight is higher.
constexpr float moving_refinement_weight = 0.85f;

template <class Options>
constexpr bool is_subject = std::is_same_v<Options, SubjectOptions>;
template <class Options>
constexpr bool is_attention = std::is_same_v<Options, AttentionOptions>;

}  // namespace

FrameAnalysis::FrameAnalysis(const ImageView& frame, const MethodOptions& options,
                             FrameOutput output, const SceneState& previous)
    : source(frame) {
  std::visit([&](const auto& method_options) { analyze(method_options, output, previous); },
             options);
}

template <class Options>
void FrameAnalysis::analyze(const Options& options, FrameOutput output,
                            const SceneState& previous) {
  thread_count = resolve_thread_count(options.threads);
  const IntensityRange frame_range = source.intensity_range();
  if (!previous.pyramid.empty()) {
    source.set_intensity_range(smooth_intensity_range(previous.intensity_range, frame_range));
  }
  WorkingImage image = read_frame(options, output);
  // A new scene must not inherit the intensity range. If that was smoothed, as it can be for frames
  // of high bit depth, the cut is detected before the map is computed.
  const bool is_range_smoothed = !(source.intensity_range() == frame_range);
  if (is_range_smoothed) {
    match_previous_frame<Options>(previous);
    if (!state.continues_scene) {
      source.set_intensity_range(frame_range);
      image = read_frame(options, output);
      match_previous_frame<Options>({});
    }
  }

  const Size map_size = is_subject<Options> ? inference->grid_image().size() : image.size();
  const auto compute_map = [&] {
    if (inference) inference->run_global_pass(thread_count);
    if constexpr (is_subject<Options>) {
      state.map = std::move(inference->logits.subject);
    } else if constexpr (is_attention<Options>) {
      state.map = compute_working_map(*inference, std::move(image), options, thread_count);
    } else {
      state.map = compute_working_map(std::move(image), options, thread_count);
    }
  };
  const auto compute_motion = [&] {
    if (!is_range_smoothed) match_previous_frame<Options>(previous);
    if (!state.continues_scene) return;
    warp = pair_->compute_warp(map_size);
    if constexpr (is_subject<Options>) {
      state.motion =
          update_motion_logit(previous.motion, pair_->compute_residual_motion(map_size), *warp);
      if (output != FrameOutput::cutout) static_weight = pair_->compute_static_weight(map_size);
    } else {
      // These maps have a halo around an object, which would leave a trail on the background.
      Plane& confidence = warp->confidence;
      array_kernels().multiply(confidence.data(), pair_->compute_halo_attenuation(map_size).data(),
                               1, confidence.data(), confidence.count());
    }
  };
  // The flow is serial, so it overlaps the map. The thread that finishes first joins nested loops.
  parallel_for(2, thread_count,
               [&](int task, int) { task == 0 ? compute_map() : compute_motion(); });

  if constexpr (is_subject<Options>) {
    filter_subject_logits(previous);
  } else if (warp) {
    warp->blend(previous.map, static_history_weight, state.map);
  }
}

// Prepares `inference`, and returns the working image. `subject` has none, and builds its pyramid
// in match_previous_frame, which overlaps the global pass.
template <class Options>
WorkingImage FrameAnalysis::read_frame(const Options& options, FrameOutput output) {
  state.frame_size = source.size();
  state.intensity_range = source.intensity_range();
  const bool needs_all_branches = output == FrameOutput::map_and_crop_map;
  const auto prepare_inference = [&](Branches branches, Model model) {
    inference.emplace(NetworkInference::prepare(
        source, needs_all_branches ? Branches::all : branches, thread_count, model));
  };
  if constexpr (is_subject<Options>) {
    prepare_inference(Branches::subject, options.model);
    return {};
  }
  const Size size = compute_working_size(source.size(), options.work_pixels);
  WorkingImage image;
  if constexpr (is_attention<Options>) {
    prepare_inference(Branches::gaze, Model::fast);
    image = inference->make_image(size);
  } else {
    if (needs_all_branches) prepare_inference(Branches::all, Model::fast);
    image = make_working_image(source, size, thread_count);
  }
  state.pyramid = build_pyramid(image.rgb);
  return image;
}

template <class Options>
void FrameAnalysis::match_previous_frame(const SceneState& previous) {
  if constexpr (is_subject<Options>) {
    const Size size = compute_working_size(source.size(), default_work_pixels);
    state.pyramid = build_pyramid(inference->make_image(size).rgb);
  }
  if (state.pyramid.empty() || previous.pyramid.empty()) return;
  if (state.frame_size != previous.frame_size) return;
  pair_.emplace(state.pyramid, previous.pyramid);
  state.continues_scene = !pair_->is_scene_cut();
}

// On the first frame of a scene, and in a static one, the result equals the still image's.
void FrameAnalysis::filter_subject_logits(const SceneState& previous) {
  Plane& logits = state.map;
  float camouflage = estimate_camouflage(state.motion, logits);
  const float motion_weight = add_motion_logit(state.motion, inference->model(), logits);
  inference->refine_subject_roi(
      logits, std::lerp(refinement_weight, moving_refinement_weight, motion_weight));
  clamp_logits(logits);
  if (!warp) return;
  // With the accurate model, this term lowers the IoU on the validation clips.
  if (inference->model() == Model::fast) {
    camouflage = std::max(camouflage, estimate_camouflage(state.motion, logits));
    add_camouflaged_subject(state.motion, camouflage, logits);
  }
  // The flow of a camera pan is accurate, so the weight falls only with residual motion.
  const float moving_weight =
      std::lerp(static_history_weight, moving_history_weight, state.motion.activity);
  warp->blend(previous.map, warp->compute_history_weights(static_history_weight, moving_weight),
              logits);
}

}  // namespace popout::detail::video
