// Detection of images whose alpha channel already outlines the subject.
#pragma once

#include "popout/regions.hpp"

namespace popout::detail {

// Whether the visible pixels of `image`, which has transparency, are all subject. `labels` is its
// segmentation. A caller's map selects objects, so it must cover nearly all visible pixels. A
// model's may miss some, such as a logo's text, unless it divides a region shaped like a photo.
bool is_existing_cutout(const Raster<Rgba>& image, MaskView labels, bool is_from_model);

}  // namespace popout::detail
