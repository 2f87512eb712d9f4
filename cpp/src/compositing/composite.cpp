#include "compositing/composite.hpp"

#include <algorithm>
#include <numeric>

#include "compositing/blur.hpp"
#include "compositing/scaling.hpp"
#include "image/rows.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

constexpr double max_effect_pixels = 1000;

int count_backgrounds(const CompositeOptions& options) {
  return options.background.has_value() + options.background_image.has_value() +
         (options.background_blur > 0);
}

Background make_image_background(const ImageView& image, Size size, int thread_count) {
  Background background{scale_to_cover(image, size, thread_count),
                        std::vector<double>(size.height)};
  std::iota(background.row_positions.begin(), background.row_positions.end(), 0);
  if (channel_count(image.layout) % 2 == 0) {
    composite(background.rows, make_solid_background({255, 255, 255}, size), background.rows,
              thread_count);
  }
  return background;
}

}  // namespace

void validate_options(const CompositeOptions& options) {
  check_range("background_blur", options.background_blur, 0, 1);
  check_range("feather", options.feather, 0, max_effect_pixels);
  check_range("shadow", options.shadow, 0, max_effect_pixels);
  check_range("outline", options.outline, 0, max_effect_pixels);
  if (count_backgrounds(options) > 1) {
    throw_invalid_argument(
        "background, background_image and background_blur are mutually exclusive, got ",
        count_backgrounds(options), " of them");
  }
  if (const auto& image = options.background_image) {
    check_size("background_image", image->size.height, image->size.width);
  }
}

bool has_background(const CompositeOptions& options) { return count_backgrounds(options) > 0; }

Background make_solid_background(Rgb color, Size size) {
  return {Raster<Rgba>({1, size.width}, {color.r, color.g, color.b, 255}),
          std::vector<double>(size.height)};
}

Background make_background(const Raster<Rgba>& layer, const CompositeOptions& options,
                           const Placement& placement, int thread_count) {
  if (options.background) return make_solid_background(*options.background, placement.output_size);
  if (options.background_image) {
    return make_image_background(*options.background_image, placement.output_size, thread_count);
  }
  if (options.background_blur == 0) return {};
  const double sigma = options.background_blur * std::max(layer.height(), layer.width());
  return blur_layer(layer, BlurSource::background, sigma, placement, thread_count);
}

Background make_background(const Raster<Rgba>& layer, const CompositeOptions& options,
                           int thread_count) {
  return make_background(layer, options, make_identity_placement(layer.size()), thread_count);
}

void check_output_buffer(RasterView<std::uint8_t> out, Size size) {
  check_buffer("out", out);
  if (out.size != size) {
    throw_invalid_argument("out must have the result's size, ", size.height, "×", size.width,
                           ", got ", out.size.height, "×", out.size.width);
  }
}

void check_output(OutputPixels out, Size size, const CompositeOptions& options) {
  check_output_buffer({out.data, out.size, out.row_bytes / out.channel_count}, size);
  if (out.channel_count == 3 && !has_background(options)) {
    throw_invalid_argument(
        "out must be RGBA unless background, background_image or background_blur is set, got RGB");
  }
}

void composite(RasterView<const Rgba> layer, const Background& background, OutputPixels out,
               int thread_count) {
  const int width = layer.size.width;
  for_each_row(layer.size, cost::pass, thread_count, [&](int y) {
    std::uint8_t* row = out.data + y * out.row_bytes;
    if (background.empty()) {
      blend_kernels().clear_transparent(layer.row(y), reinterpret_cast<Rgba*>(row), width);
    } else {
      blend_kernels().blend_over_opaque(layer.row(y), background.get_row(y), out.channel_count, row,
                                        width);
    }
  });
}

}  // namespace popout::detail
