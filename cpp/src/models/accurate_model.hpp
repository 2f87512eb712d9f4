// The accurate model: DINOv2-Small with 16-pixel patches, and a light convolutional decoder.
#pragma once

#include <optional>

#include "image/plane.hpp"
#include "inference/weights_file.hpp"

namespace popout::detail {

inline constexpr int accurate_side_length = 288;

// Returns the subject's logits at the size of `rgb`, which is three planes in [0, 1], each a square
// of accurate_side_length. `weights` replaces the built-in weights file. Concurrent calls are safe.
Plane run_accurate_model(const Planes& rgb, int thread_count,
                         std::optional<nn::Bytes> weights = {});

}  // namespace popout::detail
