// Upsamples several maps and averages them, in one pass over the output.
#pragma once

#include <vector>

#include "image/plane.hpp"
#include "image/taps.hpp"

namespace popout::detail {

inline constexpr int max_scale_map_count = 32;

// A map that is upsampled horizontally, with the taps for its vertical upsampling.
struct ScaleMap {
  ScaleMap() = default;
  // Upsamples `map` to `covered_extent`, and replicates the edge over the rest of `size`.
  ScaleMap(Plane map, Size covered_extent, Size size);

  Plane upsampled_rows;
  Taps vertical_taps;
};

// Returns the mean of 1 to `max_scale_map_count` upsampled `scale_maps`.
Plane average_scale_maps(const std::vector<ScaleMap>& scale_maps, int thread_count);

}  // namespace popout::detail
