// Dense optical flow.
#pragma once

#include "video/global_alignment.hpp"

namespace popout::detail::video {

// The precision of the flow, in pixels.
inline constexpr float flow_noise_level = 0.02f;

// Returns the backward flow at pyramid level 0. It is exactly 0 between identical frames.
FlowField estimate_flow(const ImagePyramid& current, const ImagePyramid& previous,
                        const GlobalAlignment& alignment);

// Returns the component of `flow` that is due to camera motion.
FlowField estimate_camera_flow(const FlowField& flow);

}  // namespace popout::detail::video
