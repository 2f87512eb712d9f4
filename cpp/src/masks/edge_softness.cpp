#include "masks/edge_softness.hpp"

#include <algorithm>
#include <cmath>

#include "image/resample.hpp"
#include "image/statistics.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// Widths are averaged over blocks of this side, and then blurred by this σ in blocks.
constexpr int block_side = 8;
constexpr double block_sigma = 1.2;
// The transition's width in map pixels: about 0.6 on a product, and 1.3 or more on hair.
constexpr double width_ramp_start = 0.8, width_ramp_end = 1.6;
constexpr float length_epsilon = 0.001f;

Map average_blocks(const Map& values) {
  return gaussian_blur(resize(values, {divide_up(values.height(), block_side),
                                       divide_up(values.width(), block_side)}),
                       block_sigma);
}

}  // namespace

// The transition's width is its uncertain area divided by its length, which is the total variation.
Map estimate_edge_softness(ConstMapView probabilities) {
  const auto [height, width] = probabilities.size;
  Map uncertainty(probabilities.size), gradient(probabilities.size, 0.f);
  for (int y = 0; y < height; ++y) {
    const float *row = probabilities.row(y),
                *below = probabilities.row(std::min(y + 1, height - 1));
    std::transform(row, row + width, uncertainty.row(y),
                   [](float p) { return 1 - std::abs(2 * p - 1); });
    float* out = gradient.row(y);
    for (int x = 0; x + 1 < width; ++x) {
      const float dx = row[x + 1] - row[x], dy = below[x] - row[x];
      out[x] = std::sqrt(dx * dx + dy * dy);
    }
  }
  Map softness = average_blocks(uncertainty);
  const Map lengths = average_blocks(gradient);
  for (std::size_t i = 0; i < softness.count(); ++i) {
    softness[i] =
        linear_step(softness[i] / (lengths[i] + length_epsilon), width_ramp_start, width_ramp_end);
  }
  return softness;
}

}  // namespace popout::detail
