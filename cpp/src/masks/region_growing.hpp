// Growing a `keep` or `remove` box over the object under it, by minimum barrier distances.
#pragma once

#include "masks/color_likelihood.hpp"

namespace popout::detail {

// Each mask is 0 or 1, and has the size of `image`. `kept` and `removed` are the boxes' pixels.

// Returns the background pixels that are closer to `kept` than to the image's border or `removed`.
// `kept_centers` is the middle of each box.
Mask grow_keep_region(const Raster<Rgba>& image, const Mask& labels, const Mask& kept,
                      const Mask& kept_centers, const Mask& removed);

// Returns the pixels to remove from the component of `labels` that has most of `removed`: all of
// it, if it is one of several and the region reaches its core, and otherwise those of similar
// color.
Mask grow_remove_region(const Raster<Rgba>& image, const ColorLikelihoodRatio& colors,
                        const Mask& labels, const Mask& kept, const Mask& removed);

}  // namespace popout::detail
