#include "image/intensity_range.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "image/intensity_statistics.hpp"
#include "image/statistics.hpp"

namespace popout::detail {
namespace {

// The large sample is read if the small one has too few visible pixels or too little contrast.
constexpr int small_sample_count = 2048, large_sample_count = 65'536,
              min_visible_count = small_sample_count / 8;
// Overshoot of a standard range, as a fraction of the data's span. Resampling causes a little.
constexpr double overshoot_ramp_start = 0.05, overshoot_ramp_end = 0.15;
// The peak as a fraction of a standard white: 1/4 is a dark image, and 1/16 implies other units.
constexpr double peak_ramp_end = 1 / 4.0, peak_ramp_start = 1 / 16.0;
// Data with structure is normalized to at least this fraction of [0, 1]: 32 of 256 levels.
constexpr double min_contrast = 1 / 8.0;
// Resampling can raise floating-point alpha to this multiple of opaque.
constexpr double max_alpha_overshoot = 1.5;
// The difference between consecutive frames' black or white levels, as a fraction of the range.
constexpr double drift_ramp_start = 0.15, drift_ramp_end = 0.6;

// Returns the range whose normalized image is a linear blend of those of `from` and `to`.
IntensityRange blend_ranges(IntensityRange from, IntensityRange to, double weight) {
  if (weight == 0 || weight == 1) return weight == 0 ? from : to;
  const double gain = (1 - weight) / from.half_range() + weight / to.half_range();
  const double black = from.black + (to.black - from.black) * (weight / to.half_range() / gain);
  return {black, black + 2 / gain};
}

// Returns the confidence, in [0, 1], that the data's intended range is [0, white].
double compute_fit_weight(const IntensityStatistics& statistics, double white) {
  const double overshoot = std::max(-statistics.percentile_range.min_value,
                                    statistics.percentile_range.max_value - white);
  const double span =
      statistics.structure_confidence * std::min(statistics.inlier_range.span(), white) +
      (1 - statistics.structure_confidence) * white;
  const double weight = linear_step(overshoot / span, overshoot_ramp_end, overshoot_ramp_start);
  return white == 1 ? weight
                    : weight * linear_step(statistics.inlier_range.max_value / white,
                                           peak_ramp_start, peak_ramp_end);
}

IntensityRange get_data_range(const IntensityStatistics& statistics) {
  return {statistics.inlier_range.min_value, statistics.inlier_range.max_value};
}

// Returns the range of the data, blended with each standard range that it fits.
IntensityRange choose_nominal_range(const IntensityStatistics& statistics, Element element,
                                    NormalizationMode mode) {
  IntensityRange from_zero{std::min(statistics.inlier_range.min_value, 0.0),
                           std::max(statistics.inlier_range.max_value, 0.0)};
  if (statistics.inlier_range.magnitude() == 0) from_zero.white = 1;
  IntensityRange range =
      blend_ranges(from_zero, get_data_range(statistics), statistics.structure_confidence);
  if (element == Element::uint16) {
    const double standard_weight =
        mode == NormalizationMode::display ? 1 : 1 - statistics.structure_confidence;
    for (const double white : {65535, 4095})
      range =
          blend_ranges(range, {0, white}, standard_weight * compute_fit_weight(statistics, white));
  }
  for (const double white : {255, 1})
    range = blend_ranges(range, {0, white}, compute_fit_weight(statistics, white));
  return range;
}

std::optional<double> find_standard_white(double peak, std::initializer_list<double> whites) {
  for (const double white : whites) {
    if (peak <= white) return white;
  }
  return std::nullopt;
}

double estimate_opaque_value(const ChannelLayout& channels, double peak) {
  if (channels.element == Element::uint8) return 255;
  if (channels.is_floating())
    return find_standard_white(peak / max_alpha_overshoot, {1, 255, 65535}).value_or(peak);
  // Alpha has the colors' bit depth, unless it is a 0/1 mask or was converted from 8 bits.
  if (peak != 1 && peak != 255)
    peak = std::max(
        peak,
        std::min(
            sample_intensity_statistics(channels, small_sample_count).percentile_range.max_value,
            65535.0));
  const double max_element =
      std::exp2(8 * channels.element_size - channels.is_signed_integer()) - 1;
  return std::min(find_standard_white(peak, {1, 255, 1023, 4095, 65535}).value_or(max_element),
                  max_element);
}

}  // namespace

std::optional<IntensityRange> estimate_alpha_range(const ChannelLayout& channels) {
  if (!channels.has_alpha) return std::nullopt;
  const ChannelLayout rows = channels.is_column_major() ? channels.transpose() : channels;
  MinMax<double> range{HUGE_VAL, -HUGE_VAL};
  for (int y = 0; y < rows.size.height; ++y) {
    const MinMax<double> row = read_kernels().min_max(rows.get_alpha_run(y, 0, rows.size.width));
    check_finite(row.min_value);
    check_finite(row.max_value);
    range = {std::min(range.min_value, row.min_value), std::max(range.max_value, row.max_value)};
    if (channels.element == Element::uint8 && range.min_value < 255) break;
  }
  const double opaque = estimate_opaque_value(channels, range.max_value);
  if (range.min_value >= opaque) return std::nullopt;
  return IntensityRange{0, opaque};
}

IntensityRange estimate_color_range(const ChannelLayout& channels, NormalizationMode mode) {
  if (channels.element == Element::uint8) return {0, 255};
  if (channels.element == Element::boolean) return {0, 1};
  IntensityStatistics statistics;
  IntensityRange range;
  double contrast = 0;
  for (const int sample_count : {small_sample_count, large_sample_count}) {
    statistics = sample_intensity_statistics(channels, sample_count);
    range = choose_nominal_range(statistics, channels.element, mode);
    contrast = get_data_range(statistics).half_range() / range.half_range();
    if (statistics.visible_count >= min_visible_count &&
        (statistics.structure_confidence == 1 || contrast >= min_contrast))
      break;
  }
  if (contrast >= min_contrast) return range;
  double weight = statistics.structure_confidence * (min_contrast - contrast) / (1 - contrast);
  if (mode == NormalizationMode::display)
    weight *= channels.element == Element::uint16 ? 0 : 1 - compute_fit_weight(statistics, 1);
  return blend_ranges(range, get_data_range(statistics), weight);
}

IntensityRange smooth_intensity_range(IntensityRange previous_range, IntensityRange frame_range) {
  const double drift = std::max(std::abs(frame_range.black - previous_range.black),
                                std::abs(frame_range.white - previous_range.white));
  const double half_range = std::min(previous_range.half_range(), frame_range.half_range());
  return blend_ranges(previous_range, frame_range,
                      linear_step(drift / 2 / half_range, drift_ramp_start, drift_ramp_end));
}

}  // namespace popout::detail
