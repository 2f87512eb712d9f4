// The downsampled, opaque RGB image that a method analyzes.
#pragma once

#include <cstdint>
#include <optional>

#include "image/image_reader.hpp"

namespace popout::detail {

struct WorkingImage {
  Planes rgb;                  // in [0, 1], composited over `background_level`
  Plane alpha;                 // empty for an opaque image
  float background_level = 0;  // a gray level in [0, 1]

  Size size() const { return rgb[0].size(); }
};

// Returns a size of about `work_pixels`, which must be positive, with the same aspect ratio. It
// never exceeds `image_size`.
Size compute_working_size(Size image_size, std::optional<std::int64_t> work_pixels);

// For a crop of an image, pass the full image's `background_level`. nullopt chooses one.
WorkingImage make_working_image(const ImageReader& reader, Size size, int thread_count,
                                std::optional<float> background_level = {});

// Whether every channel spans at most 2.5 levels of 255.
bool is_blank(const Planes& rgb);

// Returns the range of values excluding isolated pixels, or [0, 1] if that range is blank.
MinMax<float> compute_tonal_range(const Planes& rgb);

}  // namespace popout::detail
