// Avoids scaling the same background image for every frame.
#pragma once

#include "compositing/composite.hpp"

namespace popout::detail::video {

class BackgroundCache {
 public:
  // Returns make_background(layer, options). An image is compared by its pixels, because the caller
  // may have reused its buffer. The result is valid until the next call.
  const Background& get_background(const Raster<Rgba>& layer, const CompositeOptions& options,
                                   int thread_count);

 private:
  Background background_;
  Raster<Rgba> image_;  // the unscaled pixels of `background_`, or empty
};

}  // namespace popout::detail::video
