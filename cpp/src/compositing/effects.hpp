// Effects on a cut-out's boundary: feather, outline and drop shadow.
#pragma once

#include "compositing/placement.hpp"

namespace popout::detail {

// How far the effects extend beyond the subject's bounding box.
Padding compute_effect_padding(const CompositeOptions& options);

// Applies feather, outline and shadow to `layer`, in that order. They overwrite the colors of
// transparent pixels, so call make_background first.
void apply_effects(Raster<Rgba>& layer, const CompositeOptions& options, int thread_count);

}  // namespace popout::detail
