#include "image/working_image.hpp"

#include <algorithm>
#include <cmath>

#include "image/color_kernels.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

// The methods need up to 60 bytes per working pixel.
constexpr std::int64_t max_working_pixels = std::int64_t{1} << 28;

// Quantization to 8 bits moves a constant image by up to one level in each direction.
constexpr float max_blank_span = 2.5f / 255;

// Returns the gray level least similar to the image. A fixed one would hide text of that color.
float choose_background_level(const WorkingImage& image) {
  float best_level = 0;
  double min_similarity = HUGE_VAL;
  for (const float level : {0.f, 0.5f, 1.f}) {
    const double similarity = color_kernels().sum_gray_similarity(
        {{image.rgb[0].data(), image.rgb[1].data(), image.rgb[2].data()}}, image.alpha.data(),
        level, image.alpha.count());
    if (similarity < min_similarity) {
      min_similarity = similarity;
      best_level = level;
    }
  }
  return best_level;
}

}  // namespace

Size compute_working_size(Size image_size, std::optional<std::int64_t> work_pixels) {
  const auto pixels = static_cast<double>(image_size.pixels());
  const double ratio = work_pixels ? std::min(1.0, std::sqrt(*work_pixels / pixels)) : 1;
  const auto scale_length = [=](int length) {
    return std::max(1, static_cast<int>(length * ratio + 0.5));
  };
  const Size size{scale_length(image_size.height), scale_length(image_size.width)};
  if (size.pixels() > max_working_pixels) {
    throw_invalid_argument("work_pixels must limit the working image to ", max_working_pixels,
                           " pixels, got ", size.pixels());
  }
  return size;
}

WorkingImage make_working_image(const ImageReader& reader, Size size, int thread_count,
                                std::optional<float> background_level) {
  WorkingImage image;
  image.rgb = reader.read_premultiplied(size, thread_count, &image.alpha);
  if (!reader.has_transparency()) return image;
  image.background_level = background_level ? *background_level : choose_background_level(image);
  for (Plane& plane : image.rgb) {
    array_kernels().add(image.alpha.data(), -image.background_level, plane.data(), plane.count());
    array_kernels().affine(plane.data(), image.background_level, 1, 1, plane.data(), plane.count());
  }
  return image;
}

bool is_blank(const Planes& rgb) {
  for (const Plane& plane : rgb) {
    // Checks row by row, because the first row of most images already exceeds the limit.
    MinMax<float> range{1, 0};
    for (int y = 0; y < plane.height(); ++y) {
      const MinMax<float> row = array_kernels().min_max(plane.row(y), plane.width());
      range = {std::min(range.min_value, row.min_value), std::max(range.max_value, row.max_value)};
      if (range.max_value - range.min_value > max_blank_span) return false;
    }
  }
  return true;
}

MinMax<float> compute_tonal_range(const Planes& rgb) {
  // Resizing spreads an isolated pixel over at most two rows and columns.
  const auto [height, width] = rgb[0].size();
  const int step = std::min(height, width) > 2 ? 2 : 0;
  MinMax<float> range{1, 0};
  for (const Plane& plane : rgb) {
    const MinMax<float> plane_range = color_kernels().pairwise_min_max(
        {plane.data(), width}, {&plane(step, step), width}, height - step, width - step);
    range = {std::min(range.min_value, plane_range.min_value),
             std::max(range.max_value, plane_range.max_value)};
  }
  return range.max_value - range.min_value > max_blank_span ? range : MinMax<float>{0, 1};
}

}  // namespace popout::detail
