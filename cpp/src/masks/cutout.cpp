#include "masks/cutout.hpp"

#include <tuple>

#include "masks/segmentation.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout {
namespace detail {
namespace {

auto tie_composite_members(auto& options) {
  return std::tie(options.background, options.background_image, options.background_blur,
                  options.invert, options.feather, options.shadow, options.outline,
                  options.outline_color);
}

CompositeOptions get_composite_options(const CutoutOptions& options) {
  CompositeOptions composite_options;
  tie_composite_members(composite_options) = tie_composite_members(options);
  return composite_options;
}

void validate_placement(const CutoutOptions& options) {
  if (options.size) check_size("size", options.size->height, options.size->width);
  if (!(options.margin >= 0 && options.margin < 0.5)) {
    throw_invalid_argument("margin must be in [0, 0.5), got ", options.margin);
  }
  if (options.margin > 0 && !options.size && !options.trim) {
    throw_invalid_argument("margin requires size or trim, got margin=", options.margin, " alone");
  }
}

void write_cutout(const ImageView& image, OutputPixels out, const CutoutOptions& options,
                  double* confidence) {
  if (options.trim && !options.size) {
    throw_invalid_argument(
        "trim without size gives a result of unknown size, so it cannot be used with out");
  }
  check_output(out, options.size.value_or(image.size), get_composite_options(options));
  const CutoutLayers layers = compute_cutout_layers(image, options, confidence);
  composite(layers.subject, layers.background, out, resolve_thread_count(options.threads));
}

}  // namespace

void set_composite_options(const CompositeOptions& composite_options, CutoutOptions& options) {
  tie_composite_members(options) = tie_composite_members(composite_options);
}

CutoutLayers compute_cutout_layers(const ImageView& image, const CutoutOptions& options,
                                   double* confidence, std::int64_t max_output_pixels) {
  const CompositeOptions composite_options = get_composite_options(options);
  validate_options(composite_options);
  validate_placement(options);
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  const Strokes strokes(options.keep, options.remove, image.size);
  const Prior prior = make_prior(
      source, {.saliency = options.saliency, .threads = thread_count, .model = options.model},
      thread_count);
  Raster<Rgba> layer =
      extract_subject(image, source, prior, strokes, options.invert, thread_count, confidence);

  const bool is_placed = options.trim || options.size;
  const Placement placement = is_placed ? place_subject(layer, options.size, options.margin,
                                                        compute_effect_padding(composite_options))
                                        : make_identity_placement(layer.size());
  if (options.margin > 0 && placement.output_size.pixels() > max_output_pixels) {
    throw_invalid_argument("margin must keep the result within the limit of ", max_output_pixels,
                           " pixels, got ", options.margin, ", which gives ",
                           placement.output_size.pixels());
  }
  Background background = make_background(layer, composite_options, placement, thread_count);
  if (is_placed) layer = apply_placement(layer, placement, thread_count);
  apply_effects(layer, composite_options, thread_count);
  return {std::move(layer), std::move(background)};
}

}  // namespace detail

Raster<Rgba> cutout(const ImageView& image, const CutoutOptions& options, double* confidence) {
  auto [subject, background] = detail::compute_cutout_layers(image, options, confidence);
  detail::composite(subject, background, subject, detail::resolve_thread_count(options.threads));
  return std::move(subject);
}

void cutout(const ImageView& image, RasterView<Rgba> out, const CutoutOptions& options,
            double* confidence) {
  detail::write_cutout(image, out, options, confidence);
}

void cutout(const ImageView& image, RasterView<Rgb> out, const CutoutOptions& options,
            double* confidence) {
  detail::write_cutout(image, out, options, confidence);
}

}  // namespace popout
