#include "compositing/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "image/byte_kernels.hpp"
#include "image/resize_lanczos.hpp"
#include "image/rows.hpp"

namespace popout::detail {
namespace {

// Area averaging, which is fast, reduces to this multiple of the output size. The bicubic filter,
// which is sharp, does the rest.
constexpr std::int64_t reducing_gap = 2;

double evaluate_catmull_rom(double distance) {
  const double t = std::abs(distance);
  if (t >= 2) return 0;
  return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((2.5 - 0.5 * t) * t - 4) * t + 2;
}

Taps make_bicubic_taps(int input_length, int output_length) {
  return make_interpolation_taps(input_length, {0, 1.0 * input_length}, output_length, 2,
                                 evaluate_catmull_rom);
}

int reduce_length(int input_length, int output_length) {
  return static_cast<int>(std::min<std::int64_t>(input_length, reducing_gap * output_length));
}

}  // namespace

void scale_image(const ImageReader& source, RasterView<Rgba> out, int thread_count) {
  const Size size = out.size;
  if (source.size() == size) {
    return for_each_row(size, cost::heavy_pass, thread_count, [&](int y) {
      source.read_bytes(y, 0, size.width, 4, reinterpret_cast<std::uint8_t*>(out.row(y)));
    });
  }
  const Size reduced_size{reduce_length(source.size().height, size.height),
                          reduce_length(source.size().width, size.width)};
  const Taps vertical_taps = make_bicubic_taps(reduced_size.height, size.height);
  const Taps horizontal_taps = make_bicubic_taps(reduced_size.width, size.width);
  const auto scale_plane = [&](Plane plane) {
    Plane result(size);
    filter(plane, vertical_taps, horizontal_taps, result, thread_count);
    return result;
  };
  // Premultiplying keeps the color of transparent pixels out of the edge.
  Plane alpha;
  Planes colors = source.read_premultiplied(reduced_size, thread_count, &alpha);
  for (Plane& color : colors) color = scale_plane(std::move(color));
  const bool is_opaque = alpha.empty();
  alpha = is_opaque ? Plane({1, size.width}, 1.f) : scale_plane(std::move(alpha));
  for_each_row(size, cost::heavy_pass, thread_count, [&](int y) {
    const float* rows[] = {colors[0].row(y), colors[1].row(y), colors[2].row(y),
                           alpha.row(is_opaque ? 0 : y)};
    byte_kernels().unpremultiply(rows, out.row(y), size.width);
  });
}

Raster<Rgba> scale_to_cover(const ImageView& image, Size size, int thread_count) {
  const ImageReader source(image, NormalizationMode::display);
  const auto [height, width] = image.size;
  const double step = std::min(1.0 * height / size.height, 1.0 * width / size.width);
  const Size crop{std::max(static_cast<int>(std::lround(size.height * step)), 1),
                  std::max(static_cast<int>(std::lround(size.width * step)), 1)};
  Raster<Rgba> result(size);
  scale_image(source.crop((height - crop.height) / 2, (width - crop.width) / 2, crop), result,
              thread_count);
  return result;
}

}  // namespace popout::detail
