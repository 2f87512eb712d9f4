#include "video/image_pyramid.hpp"

#include "image/working_image.hpp"
#include "popout/maps.hpp"

namespace popout::detail::video {

ImagePyramid build_pyramid(const Planes& rgb) {
  if (is_blank(rgb)) return {};
  Size size = rgb[0].size();
  // Rounding can leave a default working image slightly above default_work_pixels.
  if (size.pixels() > default_work_pixels * 4 / 3) {
    size = compute_working_size(size, default_work_pixels);
  }
  ImagePyramid pyramid;
  pyramid.push_back(resize_to_padded(rgb, size));
  while (size.pixels() > max_coarsest_pixel_count) {
    size = {(size.height + 1) / 2, (size.width + 1) / 2};
    pyramid.push_back(resize_to_padded(pyramid.back(), size));
  }
  return pyramid;
}

}  // namespace popout::detail::video
