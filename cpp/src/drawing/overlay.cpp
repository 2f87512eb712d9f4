#include "drawing/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "compositing/composite.hpp"
#include "image/image_reader.hpp"
#include "image/statistics.hpp"
#include "maps/saliency_input.hpp"
#include "runtime/checks.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// Dark blue through purple, red and orange to pale yellow. Lightness increases monotonically, so
// the order is preserved under color blindness and in grayscale.
constexpr int segment_count = 4;
constexpr double colormap_stops[segment_count + 1][3] = {
    {4, 4, 36}, {84, 20, 120}, {196, 48, 84}, {250, 140, 16}, {255, 252, 176}};
constexpr Rgb transparency_background{128, 128, 128};
constexpr int pixels_per_task = 1 << 16;

// Each entry is color × weight + 128, where `weight` is the opacity in 256ths and 128 rounds the
// blend. The fourth channel pads an entry to 64 bits.
using Palette = std::array<std::array<std::uint16_t, 4>, 256>;

Palette make_weighted_palette(int weight) {
  Palette palette{};
  for (int index = 0; index < 256; ++index) {
    const double position = segment_count * index / 255.0;
    const int segment = std::min(static_cast<int>(position), segment_count - 1);
    for (int c = 0; c < 3; ++c) {
      const double value =
          colormap_stops[segment][c] +
          (position - segment) * (colormap_stops[segment + 1][c] - colormap_stops[segment][c]);
      palette[index][c] = static_cast<std::uint16_t>(std::lround(value) * weight + 128);
    }
  }
  return palette;
}

// `out` needs 3 × width + 1 values: each entry's padding is overwritten by the next entry.
void apply_palette(const float* saliency, std::ptrdiff_t width, float max_value,
                   const Palette& palette, std::uint16_t* out) {
  // The indices are computed in a separate loop, which vectorizes.
  constexpr std::ptrdiff_t chunk_size = 256;
  int indices[chunk_size];
  for (std::ptrdiff_t begin = 0; begin < width; begin += chunk_size) {
    const std::ptrdiff_t count = std::min(chunk_size, width - begin);
    std::transform(
        saliency + begin, saliency + begin + count, indices,
        [scale = 255 / max_value](float value) { return static_cast<int>(value * scale + 0.5f); });
#pragma GCC unroll 8
    for (std::ptrdiff_t x = 0; x < count; ++x, out += 3)
      std::memcpy(out, &palette[indices[x]], sizeof palette[0]);
  }
}

void blend_row(const std::uint16_t* colors, std::ptrdiff_t count, std::uint16_t image_weight,
               std::uint8_t* rgb) {
#pragma omp simd
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const auto sum = static_cast<std::uint16_t>(rgb[i] * image_weight + colors[i]);
    rgb[i] = static_cast<std::uint8_t>(sum >> 8);
  }
}

}  // namespace

void draw_overlay(const ImageView& image, ConstMapView saliency, double opacity,
                  std::optional<int> max_thread_count, std::uint8_t* rgb) {
  check_range("opacity", opacity, 0, 1);
  const float max_value = std::max(1.0f, compute_min_max(validate_saliency(saliency)).max_value);
  const ImageReader source(image, NormalizationMode::display);
  const Size size = source.size();
  const std::ptrdiff_t width = size.width;
  const int thread_count = choose_thread_count(3 * cost::heavy_pass * size.pixels(),
                                               resolve_thread_count(max_thread_count));

  Plane resized;
  if (saliency.size != size) {
    resized = Plane(size);
    resize_into(saliency, resized, thread_count, max_value);
    saliency = resized;
  }
  const int weight = static_cast<int>(std::lround(256 * opacity));
  const Palette palette = make_weighted_palette(weight);
  const Background background = make_solid_background(transparency_background, {1, size.width});

  const int rows_per_task = std::max(1, pixels_per_task / size.width);
  parallel_for_chunks(
      size.height, rows_per_task, thread_count, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Rgba> rgba(source.has_transparency() ? width : 0);
        std::vector<std::uint16_t> colors(3 * width + 1);
        for (int y = static_cast<int>(begin); y < end; ++y) {
          std::uint8_t* row = rgb + 3 * width * y;
          if (source.has_transparency()) {
            source.read_bytes(y, 0, size.width, 4, &rgba[0].r);
            blend_kernels().blend_over_opaque(rgba.data(), background.get_row(0), 3, row, width);
          } else {
            source.read_bytes(y, 0, size.width, 3, row);
          }
          apply_palette(saliency.row(y), width, max_value, palette, colors.data());
          blend_row(colors.data(), 3 * width, static_cast<std::uint16_t>(256 - weight), row);
        }
      });
}

}  // namespace popout::detail
