// Motion relative to the camera as evidence for the subject. It counts only where the network is
// uncertain, and only if the network's own foreground moves.
#pragma once

#include "popout/maps.hpp"
#include "video/frame_pair.hpp"

namespace popout::detail::video {

// Moving averages over the frames of a scene.
struct MotionLogit {
  Plane values;        // on the logit grid; empty if `activity` is 0
  float activity = 0;  // as in ResidualMotion
};

// `residual` and `warp` have the size of the logit grid.
MotionLogit update_motion_logit(const MotionLogit& previous, ResidualMotion residual,
                                const FlowWarp& warp);

// Adds `motion` to the uncertain values of `logits`, from the global pass of `model`. Returns its
// overall weight, in [0, 1].
float add_motion_logit(const MotionLogit& motion, Model model, Plane& logits);

// Returns 1 if `logits` have almost no foreground while an object moves, falling to 0.
float estimate_camouflage(const MotionLogit& motion, const Plane& logits);

// Adds the moving object to the clamped `logits`, in proportion to `camouflage`.
void add_camouflaged_subject(const MotionLogit& motion, float camouflage, Plane& logits);

}  // namespace popout::detail::video
