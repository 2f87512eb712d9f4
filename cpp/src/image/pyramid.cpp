#include "image/pyramid.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "image/byte_kernels.hpp"
#include "image/rows.hpp"

namespace popout::detail {
namespace {

// Replaces the color of `mean` by the alpha-weighted mean, unless all four alphas are equal.
void weight_by_alpha(const std::array<Rgba, 4>& pixels, Rgba& mean) {
  int alpha = 0, red = 0, green = 0, blue = 0;
  for (const Rgba pixel : pixels) alpha += pixel.a;
  if (std::all_of(pixels.begin(), pixels.end(), [&](Rgba pixel) { return 4 * pixel.a == alpha; }))
    return;
  for (const Rgba pixel : pixels) {
    red += pixel.r * pixel.a;
    green += pixel.g * pixel.a;
    blue += pixel.b * pixel.a;
  }
  const auto normalize = [&](int sum) { return static_cast<std::uint8_t>(sum / alpha); };
  mean = {normalize(red), normalize(green), normalize(blue), mean.a};
}

}  // namespace

Raster<Rgba> downsample_2x(const Raster<Rgba>& image, bool has_transparency, int thread_count) {
  Raster<Rgba> half({divide_up(image.height(), 2), divide_up(image.width(), 2)});
  const int last_x = image.width() - 1;
  for_each_row(half.size(), cost::heavy_pass, thread_count, [&](int y) {
    const Rgba *upper = image.row(2 * y),
               *lower = image.row(std::min(2 * y + 1, image.height() - 1));
    const auto get_block = [&](int x) {
      const int left = 2 * x, right = std::min(left + 1, last_x);
      return std::array{upper[left], upper[right], lower[left], lower[right]};
    };
    byte_kernels().downsample_2x(upper, lower, half.row(y), half.width() - 1);
    const auto last_block = get_block(half.width() - 1);
    byte_kernels().downsample_2x(&last_block[0], &last_block[2], &half(y, half.width() - 1), 1);
    for (int x = 0; has_transparency && x < half.width(); ++x)
      weight_by_alpha(get_block(x), half(y, x));
  });
  return half;
}

}  // namespace popout::detail
