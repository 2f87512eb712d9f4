#include "compositing/effects.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "compositing/blur.hpp"
#include "image/distance_transform.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// For `feather` and `shadow`, σ is half the option's value. Beyond 3σ, alpha rounds to 0.
constexpr double sigma_per_pixel = 0.5, visible_sigmas = 3;
constexpr double shadow_offset_per_pixel = 0.5, shadow_opacity = 0.5;
// A tile's side is at least this, and at least this multiple of the filter's radius.
constexpr int min_tile_side = 96, tile_side_per_radius = 6;

int compute_blur_radius(double size) {
  return static_cast<int>(std::ceil(visible_sigmas * sigma_per_pixel * size));
}

int compute_outline_radius(double width) { return static_cast<int>(std::ceil(width)); }

int compute_shadow_offset(double size) {
  return static_cast<int>(std::lround(shadow_offset_per_pixel * size));
}

// Whether the pixels in `box` are all transparent or all opaque.
bool has_uniform_alpha(const Raster<Rgba>& layer, Box box) {
  const std::uint8_t alpha = layer(box.top, box.left).a;
  std::uint8_t difference = alpha != 0 && alpha != 255;
  for (int y = box.top; y < box.bottom && !difference; ++y) {
    for (int x = box.left; x < box.right; ++x) difference |= layer(y, x).a ^ alpha;
  }
  return !difference;
}

// Runs `apply` on a copy of each tile that is within `radius` of the boundary, with that many
// pixels of context, so that an effect costs time in proportion to the boundary's length.
void filter_boundary_tiles(Raster<Rgba>& layer, int radius, int thread_count,
                           const std::function<void(Raster<Rgba>&)>& apply) {
  const int side = std::max(min_tile_side, tile_side_per_radius * radius);
  const int column_count = divide_up(layer.width(), side);
  const int tile_count = column_count * divide_up(layer.height(), side);
  const auto get_tile = [&](int index, int padding) {
    const int left = index % column_count * side, top = index / column_count * side;
    return Box{std::max(left - padding, 0), std::max(top - padding, 0),
               std::min(left + side + padding, layer.width()),
               std::min(top + side + padding, layer.height())};
  };
  std::vector<Raster<Rgba>> results(tile_count);
  parallel_for(tile_count, thread_count, [&](int index, int) {
    const Box window = get_tile(index, radius);
    if (has_uniform_alpha(layer, window)) return;
    Raster<Rgba>& pixels = results[index] = Raster<Rgba>({window.height(), window.width()});
    for (int y = window.top; y < window.bottom; ++y) {
      std::copy_n(&layer(y, window.left), window.width(), pixels.row(y - window.top));
    }
    apply(pixels);
  });
  for (int index = 0; index < tile_count; ++index) {
    const Box tile = get_tile(index, 0), window = get_tile(index, radius);
    for (int y = tile.top; y < tile.bottom && !results[index].empty(); ++y) {
      std::copy_n(&results[index](y - window.top, tile.left - window.left), tile.width(),
                  &layer(y, tile.left));
    }
  }
}

// The faded edge takes the subject's colors, so that the old background does not reappear.
void apply_feather(Raster<Rgba>& pixels, double size) {
  const InterpolatedImage blurred =
      blur_layer(pixels, BlurSource::foreground, sigma_per_pixel * size,
                 make_identity_placement(pixels.size()), 1);
  for (int y = 0; y < pixels.height(); ++y) {
    blend_kernels().feather(pixels.row(y), blurred.get_row(y), pixels.width());
  }
}

void apply_outline(Raster<Rgba>& pixels, double width, Rgb color) {
  Mask is_subject(pixels.size());
  std::transform(pixels.begin(), pixels.end(), is_subject.begin(),
                 [](Rgba pixel) { return pixel.a > 127; });
  if (std::find(is_subject.begin(), is_subject.end(), 1) == is_subject.end()) return;
  DistanceTransform distances(is_subject);
  std::vector<int> nearest_columns(pixels.width());
  std::vector<Rgba> row(pixels.width(), {color.r, color.g, color.b, 0});
  for (int y = 0; y < pixels.height(); ++y) {
    distances.find_nearest_columns(y, nearest_columns.data());
    const int* nearest_rows = distances.get_nearest_rows(y);
    for (int x = 0; x < pixels.width(); ++x) {
      const auto dx = static_cast<float>(nearest_columns[x] - x);
      const auto dy = static_cast<float>(nearest_rows[nearest_columns[x]] - y);
      const float coverage = static_cast<float>(width) + 1 - std::sqrt(dx * dx + dy * dy);
      row[x].a = static_cast<std::uint8_t>(255 * std::clamp(coverage, 0.f, 1.f) + 0.5f);
    }
    blend_kernels().blend_over_transparent(pixels.row(y), {row.data(), row.data(), 0},
                                           pixels.width());
  }
}

void apply_shadow(Raster<Rgba>& pixels, double size) {
  Placement placement = make_identity_placement(pixels.size());
  placement.target.top += compute_shadow_offset(size);
  placement.target.bottom += compute_shadow_offset(size);
  InterpolatedImage shadow =
      blur_layer(pixels, BlurSource::foreground, sigma_per_pixel * size, placement, 1);
  for (Rgba& pixel : shadow.rows)
    pixel = {0, 0, 0, static_cast<std::uint8_t>(shadow_opacity * pixel.a + 0.5)};
  for (int y = 0; y < pixels.height(); ++y) {
    blend_kernels().blend_over_transparent(pixels.row(y), shadow.get_row(y), pixels.width());
  }
}

}  // namespace

Padding compute_effect_padding(const CompositeOptions& options) {
  const int radius =
      std::max(compute_blur_radius(options.feather), compute_outline_radius(options.outline)) +
      compute_blur_radius(options.shadow);
  const int offset = compute_shadow_offset(options.shadow);
  return {.left = radius, .top = radius - offset, .right = radius, .bottom = radius + offset};
}

void apply_effects(Raster<Rgba>& layer, const CompositeOptions& options, int thread_count) {
  if (const double size = options.feather; size > 0) {
    filter_boundary_tiles(layer, compute_blur_radius(size), thread_count,
                          [&](Raster<Rgba>& pixels) { apply_feather(pixels, size); });
  }
  if (const double width = options.outline; width > 0) {
    filter_boundary_tiles(
        layer, compute_outline_radius(width), thread_count,
        [&](Raster<Rgba>& pixels) { apply_outline(pixels, width, options.outline_color); });
  }
  if (const double size = options.shadow; size > 0) {
    filter_boundary_tiles(layer, compute_blur_radius(size) + compute_shadow_offset(size),
                          thread_count, [&](Raster<Rgba>& pixels) { apply_shadow(pixels, size); });
  }
}

}  // namespace popout::detail
