// The motion between two consecutive frames, and motion compensation of maps.
#pragma once

#include "video/global_alignment.hpp"

namespace popout::detail::video {

// Backward flow at the size of the maps that it warps.
struct FlowWarp {
  // current += weights × (previous, warped along the flow − current)
  void blend(const Plane& previous, const Plane& weights, Plane& current) const;
  // The same with weights = weight × confidence.
  void blend(const Plane& previous, float weight, Plane& current) const;
  // Returns `confidence` times a weight that changes from `static_weight` to `moving_weight` with
  // the speed of the flow.
  Plane compute_history_weights(float static_weight, float moving_weight) const;

  Plane flow_x, flow_y;
  Plane confidence;  // 1 where the warped previous frame matches the current one, falling to 0
};

// The flow that remains after subtracting the camera's.
struct ResidualMotion {
  Plane speed_z_score;  // standardized over the frame
  Plane moving_mask;    // at the flow's own size: 1 where the motion is significant, else 0
  float activity;       // 0 for only noise and camera motion, rising to 1 with the moving area
};

// Two consecutive frames of equal size and the flow between them. `current` must outlive it.
// Each `size` is that of the returned planes.
class FramePair {
 public:
  FramePair(const ImagePyramid& current, const ImagePyramid& previous);

  bool is_scene_cut() const;
  FlowWarp compute_warp(Size size) const;
  ResidualMotion compute_residual_motion(Size size) const;
  // 1 where zero flow has as low an error as the estimated flow, falling to 0.
  Plane compute_static_weight(Size size) const;
  // 1 far from residual motion, and lower near it.
  Plane compute_halo_attenuation(Size size) const;

 private:
  const PaddedRgb& current_;
  GlobalAlignment alignment_;
  FlowField flow_;
  PaddedRgb previous_;  // at the current frame's exposure
  RgbSampler sampler_;
  WarpedFrame warped_;
  PaddedPlane error_;
};

}  // namespace popout::detail::video
