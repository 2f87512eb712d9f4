// The fast model: a MobileNetV3-Small encoder, and a decoder with three branches.
#pragma once

#include <optional>

#include "image/plane.hpp"
#include "inference/weights_file.hpp"

namespace popout::detail {

enum class Branches { subject, gaze, all };

// The planes of branches that were not requested are empty.
struct Logits {
  Plane subject;
  Plane gaze, heads, headlines;
};

// Returns `subject` at stride 2, and the other logits at stride 8. `rgb` is in [0, 1], with sides
// that are multiples of 32; a gray image may have only its first plane. `weights` replaces the
// built-in weights file. Concurrent calls are safe.
Logits run_fast_model(const Planes& rgb, Branches branches, int thread_count,
                      std::optional<nn::Bytes> weights = {});

}  // namespace popout::detail
