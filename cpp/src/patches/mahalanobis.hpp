// The Mahalanobis distance of each patch from a Gaussian fitted to all patches of an image.
#pragma once

#include "image/plane.hpp"

namespace popout::detail {

struct PatchModel {
  int patch_size;
  double variance;  // the fraction of the total variance that the kept components explain
  double ridge;     // added to the variance of each kept component
};

// Returns the squared distance of the patch centered on each pixel. `model.patch_size` must not
// exceed the height or width of `colors`.
Plane compute_patch_distances(const Planes& colors, const PatchModel& model, int thread_count);

}  // namespace popout::detail
