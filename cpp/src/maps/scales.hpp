// Scoring an image at several scales.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "image/resample.hpp"
#include "maps/scale_fusion.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {

// Nanoseconds on one core: per pixel of a patch, and per pixel of the image.
inline constexpr double eigensolve_cost = 3e3, scoring_cost = 25;

// Returns the mean of score(`colors` resized by a scale), upsampled to the size of `colors`, over
// the `scales` at which a patch fits. Returns nullopt if it fits at none.
template <class Score>
std::optional<Plane> average_over_scales(const Planes& colors, const std::vector<double>& scales,
                                         int patch_size, int thread_count, Score score) {
  const Size full_size = colors[0].size();
  std::vector<Size> sizes;
  for (const double scale : scales) {
    const Size size{static_cast<int>(full_size.height * scale),
                    static_cast<int>(full_size.width * scale)};
    if (std::min(size.height, size.width) >= patch_size) sizes.push_back(size);
  }
  if (sizes.empty()) return std::nullopt;
  const int count = static_cast<int>(sizes.size());
  std::vector<ScaleMap> scale_maps(count);
  // Running the scales concurrently overlaps one's serial eigensolve with another's filtering.
  const double nanoseconds =
      eigensolve_cost * count * patch_size * patch_size + scoring_cost * full_size.pixels();
  parallel_for(count, choose_thread_count(nanoseconds, thread_count), [&](int i, int) {
    Plane scores =
        sizes[i] == full_size ? score(colors) : score(resize(colors, sizes[i], thread_count));
    scale_maps[i] = ScaleMap(std::move(scores), full_size, full_size);
  });
  return average_scale_maps(scale_maps, thread_count);
}

}  // namespace popout::detail
