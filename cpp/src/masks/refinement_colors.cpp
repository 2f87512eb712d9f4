#include "masks/refinement_colors.hpp"

#include <cstdint>

#include "masks/band_cut.hpp"

namespace popout::detail {
namespace {

// A label is textured if more than this fraction of its pixels has the other label's colors.
constexpr double max_contradiction_fraction = 0.015;
constexpr int sample_step = 3;

// Returns one pixel of `image` from each cell of a grid of `size`. Its position in the cell is
// pseudorandom, so that it cannot alias with a periodic pattern.
Raster<Rgba> sample_pixels(const Raster<Rgba>& image, Size size) {
  Raster<Rgba> samples(size);
  const double row_step = 1.0 * image.height() / size.height,
               column_step = 1.0 * image.width() / size.width;
  std::uint32_t state = 0;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      state = state * 1664525 + 1013904223;
      const double dy = ((state >> 24) + 0.5) / 256, dx = ((state >> 16 & 255) + 0.5) / 256;
      samples(y, x) =
          image(static_cast<int>((y + dy) * row_step), static_cast<int>((x + dx) * column_step));
    }
  }
  return samples;
}

}  // namespace

RefinementColors fit_refinement_colors(const Raster<Rgba>& image, const Raster<Rgba>& coarse_image,
                                       const Mask& labels) {
  RefinementColors colors{{coarse_image, labels}, {}};
  const Raster<Rgba> samples = sample_pixels(image, labels.size());
  // A sample on the boundary may belong to either label.
  Mask interior = labels.copy();
  mark_boundary_unknown(interior, 1);
  int counts[2] = {}, contradiction_counts[2] = {};
  for (std::size_t i = 0; i < samples.count(); i += sample_step) {
    const int label = interior[i];
    if ((label & unknown_bit) || samples[i].a < min_visible_alpha) continue;
    ++counts[label];
    contradiction_counts[label] +=
        (label ? -1 : 1) * colors.log_ratio(samples[i]) > confident_log_ratio;
  }
  for (int label = 0; label < 2; ++label) {
    colors.is_textured[label] =
        contradiction_counts[label] > max_contradiction_fraction * counts[label];
  }
  if (colors.is_textured[0] || colors.is_textured[1]) colors.log_ratio = {samples, labels};
  return colors;
}

}  // namespace popout::detail
