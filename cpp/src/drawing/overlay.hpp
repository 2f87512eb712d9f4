// Heat map overlays.
#pragma once

#include <cstdint>
#include <optional>

#include "popout/image.hpp"

namespace popout::detail {

// Blends the colormapped `saliency`, of any size, over `image` with `opacity` in [0, 1]. `rgb`
// receives packed RGB rows at the size of `image`.
void draw_overlay(const ImageView& image, ConstMapView saliency, double opacity,
                  std::optional<int> max_thread_count, std::uint8_t* rgb);

}  // namespace popout::detail
