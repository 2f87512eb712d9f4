// Compositing a cut-out over a new background, for stills and video.
//
// A layer is an RGBA image with straight alpha whose transparent pixels keep the photo's colors.
// The steps are make_background, apply_effects and composite, in that order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compositing/effects.hpp"
#include "compositing/interpolated_image.hpp"
#include "compositing/placement.hpp"

namespace popout::detail {

void validate_options(const CompositeOptions& options);

// Whether the result is opaque.
bool has_background(const CompositeOptions& options);

// Opaque whatever its alpha bytes are, or empty for a transparent result.
using Background = InterpolatedImage;

Background make_solid_background(Rgb color, Size size);

// Returns the background of an output of placement.output_size, or of the size of `layer`. It
// depends on the pixels of `layer` only if options.background_blur is positive.
Background make_background(const Raster<Rgba>& layer, const CompositeOptions& options,
                           const Placement& placement, int thread_count);
Background make_background(const Raster<Rgba>& layer, const CompositeOptions& options,
                           int thread_count);

// A buffer of RGB or RGBA bytes.
struct OutputPixels {
  template <class Pixel>
  OutputPixels(RasterView<Pixel> view)
      : data(reinterpret_cast<std::uint8_t*>(view.data)),
        size(view.size),
        channel_count(sizeof(Pixel)),
        row_bytes(view.stride * channel_count) {}
  OutputPixels(Raster<Rgba>& image) : OutputPixels(RasterView<Rgba>(image)) {}

  std::uint8_t* data;
  Size size;
  int channel_count;
  std::ptrdiff_t row_bytes;
};

// Throws unless `out` is a valid buffer of `size`.
void check_output_buffer(RasterView<std::uint8_t> out, Size size);
// Also throws if `out` is RGB and `options` give no background.
void check_output(OutputPixels out, Size size, const CompositeOptions& options);

// Blends `layer` over `background`. If that is empty, `out` must be RGBA, and gets `layer` with
// black transparent pixels. `out` has the size of `layer`, and may be `layer`.
void composite(RasterView<const Rgba> layer, const Background& background, OutputPixels out,
               int thread_count);

}  // namespace popout::detail
