// `cutout` up to its last pass, for a caller that allocates the output once its size is known.
#pragma once

#include "compositing/composite.hpp"

namespace popout::detail {

struct CutoutLayers {
  Raster<Rgba> subject;
  Background background;
};

// Validates the arguments, and that a margin stays within `max_output_pixels`. Pass the result to
// `composite`.
CutoutLayers compute_cutout_layers(const ImageView& image, const CutoutOptions& options,
                                   double* confidence, std::int64_t max_output_pixels = max_pixels);

// Replaces the members of `options` that CompositeOptions also has.
void set_composite_options(const CompositeOptions& composite_options, CutoutOptions& options);

}  // namespace popout::detail
