// A Gaussian blur of a layer's foreground or background, computed at a reduced size.
#pragma once

#include "compositing/interpolated_image.hpp"
#include "compositing/placement.hpp"

namespace popout::detail {

// Normalized convolution: the colors are the weighted mean of the `source` pixels alone, and alpha
// is their blurred weight. `sigma` is in pixels of `layer`. The result has placement.output_size,
// and mirrors `layer` beyond its borders.
InterpolatedImage blur_layer(const Raster<Rgba>& layer, BlurSource source, double sigma,
                             const Placement& placement, int thread_count);

}  // namespace popout::detail
