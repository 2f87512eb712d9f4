#include "image/taps.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "image/bilinear.hpp"
#include "image/gaussian.hpp"

namespace popout::detail {
namespace {

// In units of 1 / `output_length` input samples, all edges are integers and overlaps are exact.
void add_area_taps(Taps& taps, std::int64_t input_length, std::int64_t output_length) {
  const double unit = 1.0 / static_cast<double>(input_length);
  taps.weights.reserve(input_length + output_length);
  std::int64_t first = 0;
  for (std::int64_t begin = 0; begin < input_length * output_length; begin += input_length) {
    const std::int64_t end = begin + input_length;
    const auto offset = static_cast<std::ptrdiff_t>(taps.weights.size());
    std::int64_t next = first;
    for (; next * output_length < end; ++next) {
      const auto overlap =
          std::min(end, (next + 1) * output_length) - std::max(begin, next * output_length);
      taps.weights.push_back(static_cast<float>(static_cast<double>(overlap) * unit));
    }
    taps.taps.push_back({static_cast<int>(first), static_cast<int>(next - first), offset});
    first = next * output_length == end ? next : next - 1;
  }
}

void add_linear_taps(Taps& taps, int input_length, int output_length) {
  const int count = std::min(input_length, 2);
  taps.weights.resize(2 * static_cast<std::size_t>(output_length));
  for (std::ptrdiff_t i = 0; i < output_length; ++i) {
    const double position = compute_source_position(i, input_length, output_length);
    const int first = std::min(static_cast<int>(position), input_length - count);
    taps.weights[2 * i + 1] = static_cast<float>(position - first);
    taps.weights[2 * i] = 1 - taps.weights[2 * i + 1];
    taps.taps.push_back({first, count, 2 * i});
  }
}

}  // namespace

int reflect_index(int index, int length) {
  if (index >= 0 && index < length) return index;
  if (length == 1) return 0;
  const int period = 2 * (length - 1), phase = std::abs(index) % period;
  return phase < length ? phase : period - phase;
}

void Taps::add(int first, const std::vector<float>& tap_weights) {
  const int count = static_cast<int>(tap_weights.size());
  if (taps.empty() || taps.back().count != count ||
      !std::equal(tap_weights.begin(), tap_weights.end(), weights.end() - count)) {
    weights.insert(weights.end(), tap_weights.begin(), tap_weights.end());
  }
  taps.push_back({first, count, static_cast<std::ptrdiff_t>(weights.size()) - count});
}

Taps Taps::make_resize(int input_length, int output_length) {
  Taps taps;
  taps.taps.reserve(output_length);
  output_length <= input_length ? add_area_taps(taps, input_length, output_length)
                                : add_linear_taps(taps, input_length, output_length);
  return taps;
}

Taps Taps::make_gaussian(int length, double sigma, int step) {
  const int radius = static_cast<int>(4 * sigma + 0.5);
  return make_convolution(length, make_gaussian_kernel(radius, sigma), step);
}

Taps Taps::make_convolution(int length, const std::vector<float>& kernel, int step) {
  const int radius = static_cast<int>(kernel.size() / 2);
  std::vector<float> folded;
  Taps taps;
  for (int position = 0; position < length - 1 + step; position += step) {
    const int i = std::min(position, length - 1);
    const int first = std::max(i - radius, 0), last = std::min(i + radius, length - 1);
    if (last - first == 2 * radius) {
      taps.add(first, kernel);
      continue;
    }
    folded.assign(last - first + 1, 0);
    for (int d = -radius; d <= radius; ++d)
      folded[reflect_index(i + d, length) - first] += kernel[radius + d];
    taps.add(first, folded);
  }
  return taps;
}

Taps Taps::make_step_interpolation(int length, int step) {
  Taps taps;
  for (int i = 0; i < length; ++i) {
    const int phase = i % step, interval = std::min(step, length - 1 - (i - phase));
    taps.add(i / step,
             phase == 0 ? std::vector{1.f}
                        : std::vector{1.f * (interval - phase) / interval, 1.f * phase / interval});
  }
  return taps;
}

}  // namespace popout::detail
