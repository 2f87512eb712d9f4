// Intensity statistics of an image, estimated from a sample of its pixels.
#pragma once

#include "image/channel_layout.hpp"

namespace popout::detail {

struct IntensityStatistics {
  int visible_count = 0;                  // sampled pixels with alpha > 0
  MinMax<double> percentile_range{0, 0};  // percentiles 0.5 to 99.5
  MinMax<double> inlier_range{0, 0};      // all values but outliers
  // The confidence, in [0, 1], that normalizing the contrast is right. It is 0 for noise, uneven
  // illumination and a converted 8-bit image.
  double structure_confidence = 0;
};

// Reads up to `sample_count` pixels, whose positions depend only on the image size.
IntensityStatistics sample_intensity_statistics(const ChannelLayout& channels, int sample_count);

// Throws std::invalid_argument about the image if `value` is NaN or infinite.
void check_finite(double value);

}  // namespace popout::detail
