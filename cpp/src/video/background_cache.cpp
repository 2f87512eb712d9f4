#include "video/background_cache.hpp"

#include <cstring>
#include <vector>

#include "image/bytes.hpp"

namespace popout::detail::video {
namespace {

bool has_same_pixels(const ImageReader& image, const Raster<Rgba>& pixels) {
  if (image.size() != pixels.size()) return false;
  std::vector<Rgba> row(pixels.width());
  for (int y = 0; y < pixels.height(); ++y) {
    image.read_bytes(y, 0, pixels.width(), 4, &row[0].r);
    if (std::memcmp(row.data(), pixels.row(y), row.size() * sizeof(Rgba)) != 0) return false;
  }
  return true;
}

}  // namespace

const Background& BackgroundCache::get_background(const Raster<Rgba>& layer,
                                                  const CompositeOptions& options,
                                                  int thread_count) {
  Raster<Rgba> pixels;
  // An image of the frame's size is not scaled, so comparing it would save nothing.
  if (options.background_image && options.background_image->size != layer.size()) {
    const ImageReader image(*options.background_image, NormalizationMode::display);
    if (background_.rows.size() == layer.size() && has_same_pixels(image, image_))
      return background_;
    pixels = read_rgba(image, thread_count);
  }
  background_ = make_background(layer, options, thread_count);
  image_ = std::move(pixels);
  return background_;
}

}  // namespace popout::detail::video
