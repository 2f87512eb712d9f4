// Temporal filter of a full-size subject map in static regions. Guided upsampling takes the fine
// boundary from each frame's pixels, including their noise.
#pragma once

#include "video/frame_analysis.hpp"

namespace popout::detail::video {

class DetailTemporalFilter {
 public:
  // `map` was upsampled from the logits of `analysis`. An exception discards the history.
  void apply(const FrameAnalysis& analysis, MapView map);

 private:
  Plane previous_;  // the previous map, valid only where `valid_` is 1
  Plane valid_;     // on the logit grid; empty without history
};

}  // namespace popout::detail::video
