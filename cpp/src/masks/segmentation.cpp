#include "masks/segmentation.hpp"

#include <algorithm>
#include <cstdint>

#include "image/bytes.hpp"
#include "maps/saliency_input.hpp"
#include "maps/subject.hpp"
#include "masks/band_cut.hpp"
#include "masks/confidence.hpp"
#include "masks/edge_softness.hpp"
#include "masks/existing_cutout.hpp"
#include "masks/matte.hpp"

namespace popout::detail {
namespace {

// Returns a copy whose alpha reaches 255, so that a uniformly translucent image has a subject too.
// It is empty if `pixels` needs no scaling.
Raster<Rgba> normalize_alpha(const Raster<Rgba>& pixels) {
  int max_alpha = 0;
  for (const Rgba pixel : pixels) max_alpha = std::max<int>(max_alpha, pixel.a);
  if (max_alpha == 0 || max_alpha == 255) return {};
  Raster<Rgba> normalized = pixels.copy();
  for (Rgba& pixel : normalized) pixel.a = static_cast<std::uint8_t>(pixel.a * 255 / max_alpha);
  return normalized;
}

// Labels transparent pixels as background, and with `is_cutout` all others as foreground.
void apply_visibility(const Raster<Rgba>& pixels, bool is_cutout, MaskView labels) {
  for (int y = 0; y < pixels.height(); ++y) {
    std::uint8_t* row = labels.row(y);
    for (int x = 0; x < pixels.width(); ++x) {
      row[x] = (is_cutout | row[x]) & (pixels(y, x).a >= min_visible_alpha);
    }
  }
}

// The matte softens both sides of the boundary, but the pixels inside a stroke's box are certain.
void restore_boxes(const ImageReader& source, const std::vector<Box>& boxes, bool is_visible,
                   Raster<Rgba>& layer) {
  for (const Box box : boxes) {
    for (int y = box.top; y < box.bottom; ++y) {
      source.read_bytes(y, box.left, box.right, 4,
                        reinterpret_cast<std::uint8_t*>(&layer(y, box.left)));
    }
    if (!is_visible) clear_alpha(layer, box);
  }
}

// The reader gives black for transparent pixels, which would darken a blurred background.
void whiten_transparent_pixels(Raster<Rgba>& pixels) {
  for (Rgba& pixel : pixels) pixel = pixel.a == 0 ? Rgba{255, 255, 255, 0} : pixel;
}

}  // namespace

Prior make_prior(const ImageReader& source, const MaskOptions& options, int thread_count) {
  if (options.saliency) return Prior(validate_saliency(*options.saliency));
  return Prior(infer_subject(source, options.model, thread_count), options.model, thread_count);
}

bool segment_subject(const ImageReader& source, const Raster<Rgba>& pixels, const Prior& prior,
                     const Strokes& strokes, MaskView labels, int thread_count, double* confidence,
                     CutResolution resolution) {
  const bool has_transparency = source.has_transparency();
  const Raster<Rgba> normalized = has_transparency ? normalize_alpha(pixels) : Raster<Rgba>();
  const Raster<Rgba>& input = normalized.empty() ? pixels : normalized;
  const ImageLevels levels(input, has_transparency, prior.subject_fraction(), thread_count);
  segment_levels(levels, prior, resolution, labels, thread_count);
  bool is_cutout = has_transparency && is_existing_cutout(input, labels, prior.model().has_value());
  if (is_cutout) apply_visibility(input, true, labels);
  apply_strokes(strokes, levels, labels, thread_count);
  is_cutout = is_cutout && strokes.remove.empty();
  if (has_transparency) apply_visibility(input, false, labels);
  if (confidence) *confidence = is_cutout ? 1 : estimate_confidence(prior, labels);
  return is_cutout;
}

Raster<Rgba> extract_subject(const ImageView& image, const ImageReader& source, const Prior& prior,
                             const Strokes& strokes, bool invert, int thread_count,
                             double* confidence, CutResolution resolution) {
  Raster<Rgba> layer = read_rgba(source, thread_count);
  Mask labels(layer.size());
  const bool is_cutout =
      segment_subject(source, layer, prior, strokes, labels, thread_count, confidence, resolution);
  // High-bit-depth pixels are contrast-stretched for analysis, but keep their brightness here.
  const ImageReader display_source(image, NormalizationMode::display);
  if (!(display_source.intensity_range() == source.intensity_range()))
    layer = read_rgba(display_source, thread_count);
  if (source.has_transparency()) whiten_transparent_pixels(layer);
  if (!is_cutout) {
    // The fast model's map is too coarse to tell hair from a hard edge.
    const Map softness =
        prior.model() == Model::accurate ? estimate_edge_softness(prior.map()) : Map();
    apply_matte(labels, softness, invert, layer, thread_count);
  } else if (invert) {
    clear_alpha(layer, {0, 0, layer.width(), layer.height()});
  }
  restore_boxes(display_source, strokes.keep, !invert, layer);
  restore_boxes(display_source, strokes.remove, invert, layer);
  return layer;
}

}  // namespace popout::detail
