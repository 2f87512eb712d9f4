// Positions a crop of `aspect` (width / height) in an image. `map` covers the whole image, and may
// have any size. All boxes must lie inside the image. Before any other goal, each function
// maximizes the number of `keep` boxes inside the crop.
#pragma once

#include <vector>

#include "popout/regions.hpp"

namespace popout::detail {

// The largest box, at the maximum of AxisProfile's score, and then shifted to leave a margin around
// the `objects` in it. The most central position wins a tie.
Box find_largest_crop(ConstMapView map, const std::vector<Box>& objects, Size image_size,
                      double aspect, const std::vector<Box>& keep);

// The smallest box that contains `subject` and a margin. Along an axis on which even the largest
// box is too short, it maximizes AxisProfile's score.
Box frame_subject(Box subject, ConstMapView map, Size image_size, double aspect,
                  const std::vector<Box>& keep);

// A head-and-shoulders portrait around `head`.
Box frame_head(Box head, Size image_size, double aspect, std::vector<Box> keep);

}  // namespace popout::detail
