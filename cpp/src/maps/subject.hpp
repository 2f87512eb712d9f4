// The stages of `subject`, for the features that process its logits.
#pragma once

#include <cstdint>
#include <optional>

#include "maps/guided_filter.hpp"
#include "maps/network_inference.hpp"

namespace popout::detail {

// The refinement pass's weight in the logits of a still image.
inline constexpr float refinement_weight = 0.65f;

// Runs the global and the refinement pass. `source` must outlive the result.
NetworkInference infer_subject(const ImageReader& source, Model model, int thread_count);

// Clamps `logits` to ±saturation_logit.
void clamp_logits(Plane& logits);

// Converts `logits`, on the grid of `inference`, to the final map `out`, of any size: it fills
// the fast model's holes, upsamples along the image's edges, and multiplies by alpha.
void write_subject(const NetworkInference& inference, const Plane& logits,
                   std::optional<std::int64_t> work_pixels, MapView out, int thread_count);

}  // namespace popout::detail
