// Coarse-to-fine segmentation: GrabCut on a small image, then one banded cut at each finer level.
#pragma once

#include <vector>

#include "masks/prior.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

// An image and its successive halvings. Level 0 is the image, which must outlive this.
class ImageLevels {
 public:
  // Halves `image` until it is small enough for GrabCut, or until a subject that covers
  // `subject_fraction` of it would become too small.
  ImageLevels(const Raster<Rgba>& image, bool has_transparency, double subject_fraction,
              int thread_count);

  int coarsest_index() const { return static_cast<int>(halvings_.size()); }
  const Raster<Rgba>& operator[](int index) const {
    return index == 0 ? image_ : halvings_[index - 1];
  }

 private:
  const Raster<Rgba>& image_;
  std::vector<Raster<Rgba>> halvings_;
};

// The finest level that is cut. `half` only upsamples the last level's labels, which halves the
// time and loses structures that are one pixel wide; a matte hides the rest of the difference.
enum class CutResolution { full, half };

// Writes 0 or 1 into `out`, which has the size of level 0. A model's confident pixels keep their
// labels, except along thin structures that it cannot resolve.
void segment_levels(const ImageLevels& levels, const Prior& prior, CutResolution resolution,
                    MaskView out, int thread_count);

// Upsamples `labels` of level `level_index` into `out`, moving the boundary onto each level's
// edges.
void refine_labels(const ImageLevels& levels, int level_index, Mask labels, MaskView out,
                   int thread_count);

}  // namespace popout::detail
