#include "image/resize_lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <vector>

#include "image/byte_resample_kernels.hpp"
#include "image/plane.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

constexpr double lanczos_radius = 3;
// Samples per row that the vertical pass filters before they are transposed, in the L1 cache.
constexpr int strip_length = 512;

double evaluate_lanczos(double distance) {
  const double angle = distance * std::numbers::pi / lanczos_radius;
  if (std::abs(angle) < 1e-6) return 1;
  // sin(3a) sin(a) / 3a², by the triple-angle identity.
  const double sine = std::sin(static_cast<float>(angle));
  return sine * sine * (3 - 4 * sine * sine) / (3 * angle * angle);
}

// The buffers for a band of `lanes` output rows.
struct BandScratch {
  Plane strip;           // lanes × strip_length
  Plane input_columns;   // one row of `lanes` values for each sample of an input row
  Plane output_columns;  // the same for each word of 4 output bytes
  Plane output_rows;     // its transpose
};

}  // namespace

Taps make_interpolation_taps(int input_length, Interval interval, int output_length, double radius,
                             double (*kernel)(double distance)) {
  const double step = (interval.end - interval.begin) / output_length, scale = std::max(step, 1.0);
  Taps taps;
  std::vector<float> weights;
  for (int i = 0; i < output_length; ++i) {
    const double center = interval.begin + (i + 0.5) * step - 0.5;
    const auto first = static_cast<int>(std::max(std::ceil(center - radius * scale), 0.0));
    const auto last = static_cast<int>(std::min(center + radius * scale, input_length - 1.0));
    weights.clear();
    for (int index = first; index <= last; ++index) {
      weights.push_back(static_cast<float>(kernel((index - center) / scale)));
    }
    const auto total = static_cast<float>(std::accumulate(weights.begin(), weights.end(), 0.0));
    for (float& weight : weights) weight /= total;
    taps.add(first, weights);
  }
  return taps;
}

void resize_lanczos(const ImageView& image, Interval rows, Interval columns, Size size,
                    std::uint8_t* out, int thread_count) {
  const Taps vertical_taps = make_interpolation_taps(image.size.height, rows, size.height,
                                                     lanczos_radius, evaluate_lanczos);
  const Taps horizontal_taps = make_interpolation_taps(image.size.width, columns, size.width,
                                                       lanczos_radius, evaluate_lanczos);
  const ByteResampleKernels& kernels = byte_resample_kernels();
  const int lanes = array_kernels().lanes, channels = channel_count(image.layout);
  const int input_length = image.size.width * channels, output_length = size.width * channels;
  const int word_count = divide_up(size.width, 4) * channels;
  const double tap_count = vertical_taps.taps[size.height / 2].count;
  thread_count = choose_thread_count(
      size.height * (cost::multiply_add * tap_count * input_length + cost::pass * output_length),
      thread_count);

  std::vector<BandScratch> scratch(thread_count);
  parallel_for(divide_up(size.height, lanes), thread_count, [&](int band, int worker) {
    auto& [strip, input_columns, output_columns, output_rows] = scratch[worker];
    if (strip.empty()) {
      strip = Plane({lanes, strip_length}, 0.f);
      input_columns = Plane({input_length, lanes});
      output_columns = Plane({word_count, lanes});
      output_rows = Plane({lanes, word_count});
    }
    const int top = band * lanes, row_count = std::min(lanes, size.height - top);
    for (int begin = 0; begin < input_length; begin += strip_length) {
      const int length = std::min(strip_length, input_length - begin);
      for (int y = 0; y < row_count; ++y) {
        const Tap tap = vertical_taps.taps[top + y];
        const auto* samples = static_cast<const std::uint8_t*>(image.data) + begin;
        kernels.filter_vertical({samples + tap.first * image.row_stride, image.row_stride},
                                vertical_taps.get_weights(top + y), tap.count, channels,
                                strip.row(y), length);
      }
      array_kernels().transpose({strip.data(), strip_length}, lanes, length,
                                {input_columns.row(begin), lanes});
    }
    kernels.filter_horizontal(input_columns.data(), horizontal_taps.taps.data(), size.width,
                              horizontal_taps.weights.data(), channels, output_columns.data());
    array_kernels().transpose({output_columns.data(), lanes}, word_count, lanes,
                              {output_rows.data(), word_count});
    for (int y = 0; y < row_count; ++y) {
      std::memcpy(out + std::ptrdiff_t{top + y} * output_length, output_rows.row(y), output_length);
    }
  });
}

}  // namespace popout::detail
