#include "compositing/blur.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "image/resample.hpp"
#include "image/rows.hpp"

namespace popout::detail {
namespace {

// The smallest σ, in reduced pixels, at which linear upsampling leaves no visible facets.
constexpr double min_reduced_sigma = 2;
// The variance, in reduced pixels, that area averaging (1/12) and linear upsampling (1/6) add.
constexpr double resampling_variance = 0.25;

using ChannelPlanes = std::array<Plane, 4>;

// Returns the area averages of weight × (red, green, blue, 1) at `size`.
ChannelPlanes downsample_weighted(const Raster<Rgba>& layer, BlurSource source, Size size,
                                  int thread_count) {
  ChannelPlanes sums;
  std::vector<MapView> views;
  for (Plane& plane : sums) views.push_back(plane = Plane(size));
  const Taps vertical_taps = Taps::make_resize(layer.height(), size.height);
  const auto get_layout = [](std::ptrdiff_t count) {
    return RowLayout{4 * count, 1, {0, count, 2 * count, 3 * count}};
  };
  const auto sum_rows = [&](int y, int begin, int end, float* out, float*) {
    const Tap tap = vertical_taps.taps[y];
    std::fill_n(out, 4 * (end - begin), 0.f);
    for (int i = 0; i < tap.count; ++i) {
      blend_kernels().accumulate_weighted(&layer(tap.first + i, begin), source,
                                          vertical_taps.get_weights(y)[i], out, end - begin);
    }
  };
  filter_row_source({get_layout, sum_rows}, Taps::make_resize(layer.width(), size.width), views,
                    choose_thread_count(cost::heavy_pass * layer.count(), thread_count),
                    no_upper_bound);
  return sums;
}

// Converts weighted sums to mean colors and an alpha, all in [0, 255].
void normalize_sums(ChannelPlanes& planes) {
  Plane& weights = planes[3];
  for (int c = 0; c < 3; ++c) {
    std::transform(planes[c].begin(), planes[c].end(), weights.begin(), planes[c].begin(),
                   std::divides());
  }
  for (float& weight : weights) weight *= 255;
}

// A range of pixels along one axis.
struct Range {
  int begin, length;
};

// Returns the fractional index into `reduced_length` samples for each of `output_length` pixels,
// where `source`, of `input_length` pixels, maps onto `target`.
std::vector<double> compute_sample_positions(Range source, Range target, int input_length,
                                             int reduced_length, int output_length) {
  std::vector<double> positions(output_length);
  for (int i = 0; i < output_length; ++i) {
    const double position = source.begin + (i + 0.5 - target.begin) * source.length / target.length;
    const bool is_inside = position >= 0 && position <= input_length;
    const double reflected =
        is_inside ? position : std::abs(std::remainder(position, 2.0 * input_length));
    positions[i] =
        std::clamp(reflected * reduced_length / input_length - 0.5, 0.0, reduced_length - 1.0);
  }
  return positions;
}

Taps make_linear_taps(const std::vector<double>& positions) {
  Taps taps;
  std::vector<float> weights;
  for (const double position : positions) {
    const int first = static_cast<int>(position);
    const auto fraction = static_cast<float>(position - first);
    weights = {1 - fraction, fraction};
    if (fraction == 0) weights.pop_back();
    taps.add(first, weights);
  }
  return taps;
}

// Filters `planes` along their rows, and packs them. Bands keep the float rows in the cache.
Raster<Rgba> upsample_rows(const ChannelPlanes& planes, const Taps& taps, int thread_count) {
  const int height = planes[0].height(), width = planes[0].width();
  const int band_height = array_kernels().lanes;
  Raster<Rgba> rows({height, taps.size()});
  thread_count = choose_thread_count(4 * cost::heavy_pass * rows.count(), thread_count);
  parallel_for_chunks(height, band_height, thread_count, [&](int top, int bottom) {
    const int count = bottom - top;
    Plane band({4 * count, rows.width()});
    for (int c = 0; c < 4; ++c) {
      filter_rows({planes[c].row(top), {count, width}}, taps,
                  {band.row(c * count), {count, band.width()}});
    }
    for (int y = 0; y < count; ++y) {
      const float* channels[] = {band.row(y), band.row(count + y), band.row(2 * count + y),
                                 band.row(3 * count + y)};
      blend_kernels().pack_channels(channels, rows.row(top + y), rows.width());
    }
  });
  return rows;
}

}  // namespace

InterpolatedImage blur_layer(const Raster<Rgba>& layer, BlurSource source, double sigma,
                             const Placement& placement, int thread_count) {
  const auto [height, width] = layer.size();
  const int factor = std::max(static_cast<int>(sigma / min_reduced_sigma), 1);
  const Size size{divide_up(height, factor), divide_up(width, factor)};
  const auto make_gaussian_taps = [&](int length, int reduced_length) {
    const double reduced_sigma = std::min(sigma * reduced_length / length, 2.0 * reduced_length);
    const double variance = reduced_sigma * reduced_sigma - (factor > 1 ? resampling_variance : 0);
    return Taps::make_gaussian(reduced_length, std::sqrt(std::max(variance, 1e-4)));
  };
  const Taps vertical_taps = make_gaussian_taps(height, size.height);
  const Taps horizontal_taps = make_gaussian_taps(width, size.width);
  ChannelPlanes planes = downsample_weighted(layer, source, size, thread_count);
  for (Plane& plane : planes) {
    Plane blurred(size);
    filter(plane, vertical_taps, horizontal_taps, blurred, thread_count);
    plane = std::move(blurred);
  }
  normalize_sums(planes);

  const auto [output_size, from, to] = placement;
  const Taps column_taps = make_linear_taps(compute_sample_positions(
      {from.left, from.width()}, {to.left, to.width()}, width, size.width, output_size.width));
  return {upsample_rows(planes, column_taps, thread_count),
          compute_sample_positions({from.top, from.height()}, {to.top, to.height()}, height,
                                   size.height, output_size.height)};
}

}  // namespace popout::detail
