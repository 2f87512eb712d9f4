// The low-resolution work on one frame: the method's map, the optical flow from the previous
// frame, and the temporal filter that combines them. docs/stream.md describes the algorithm.
#pragma once

#include <optional>

#include "maps/network_inference.hpp"
#include "video/motion_logit.hpp"

namespace popout::detail::video {

// The state that one frame leaves for the next.
struct SceneState {
  Size frame_size;
  IntensityRange intensity_range;
  ImagePyramid pyramid;  // empty for a blank frame
  Plane map;             // at the working size; for `subject`, the clamped logits
  MotionLogit motion;
  bool continues_scene = false;
};

// What the caller computes from an analysis. A crop map needs every branch of the network, under
// any method.
enum class FrameOutput { map, map_and_crop_map, cutout };

class FrameAnalysis {
 public:
  FrameAnalysis(const ImageView& frame, const MethodOptions& options, FrameOutput output,
                const SceneState& previous);
  // The members refer to each other.
  FrameAnalysis(const FrameAnalysis&) = delete;

  int thread_count = 1;
  ImageReader source;
  std::optional<NetworkInference> inference;  // empty if the network is not needed
  SceneState state;
  // Both have the size of state.map, and are empty unless state.continues_scene.
  std::optional<FlowWarp> warp;
  Plane static_weight;  // only for a map of `subject`

 private:
  template <class Options>
  void analyze(const Options& options, FrameOutput output, const SceneState& previous);
  template <class Options>
  WorkingImage read_frame(const Options& options, FrameOutput output);
  template <class Options>
  void match_previous_frame(const SceneState& previous);
  void filter_subject_logits(const SceneState& previous);

  std::optional<FramePair> pair_;
};

}  // namespace popout::detail::video
