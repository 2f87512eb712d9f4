// Estimation of the black and white levels of an image. docs/images.md states the rule.
#pragma once

#include <optional>

#include "image/channel_layout.hpp"

namespace popout::detail {

// `display` preserves the brightness of uint16 and of floats in [0, 1]. `analysis` also normalizes
// the contrast of such an image if it is low.
enum class NormalizationMode { analysis, display };

// Returns nullopt if every pixel is opaque.
std::optional<IntensityRange> estimate_alpha_range(const ChannelLayout& channels);
// Reads a sample of the pixels with alpha > 0.
IntensityRange estimate_color_range(const ChannelLayout& channels, NormalizationMode mode);
// For video: returns `previous_range`, blended toward `frame_range` as their difference grows.
IntensityRange smooth_intensity_range(IntensityRange previous_range, IntensityRange frame_range);

}  // namespace popout::detail
