#include "image/resample.hpp"

#include <algorithm>

#include "image/rows.hpp"

namespace popout::detail {
namespace {

// Outputs [begin, end) of a filter, which read inputs [input_begin, input_end).
struct Segment {
  int begin, end, input_begin, input_end;
};

// Splits a very long row, which bounds the scratch memory for a thin image. Rows of up to 8192
// pixels are not split, because sequential reads are faster.
std::vector<Segment> split_into_segments(const Taps& horizontal_taps) {
  constexpr int max_length = 8192, output_alignment = 32;
  std::vector<Segment> segments;
  for (int i = 0; i < horizontal_taps.size(); ++i) {
    const Tap tap = horizontal_taps.taps[i];
    if (segments.empty() ||
        ((i - segments.back().begin) % output_alignment == 0 &&
         segments.back().input_end - segments.back().input_begin > max_length + 4 * tap.count)) {
      segments.push_back({i, i, tap.first, tap.first});
    }
    segments.back().end = i + 1;
    segments.back().input_end = std::max(segments.back().input_end, tap.first + tap.count);
  }
  return segments;
}

void filter_vertical(ConstMapView in, const Taps& vertical_taps, int y, int begin, int end,
                     float max_value, float* out) {
  const Tap tap = vertical_taps.taps[y];
  resample_kernels().filter_vertical({in.row(tap.first) + begin, in.stride},
                                     vertical_taps.get_weights(y), tap.count, max_value, out,
                                     end - begin);
}

}  // namespace

void filter_row_source(const RowSource& rows, const Taps& horizontal_taps,
                       const std::vector<MapView>& out, int thread_count, float max_value) {
  const int lanes = array_kernels().lanes, height = out[0].size.height;
  const std::vector<Segment> segments = split_into_segments(horizontal_taps);
  std::ptrdiff_t max_length = 0;
  for (const Segment& segment : segments)
    max_length =
        std::max(max_length, rows.get_layout(segment.input_end - segment.input_begin).length);
  // A stride of an odd number of cache lines avoids cache set conflicts between a band's rows.
  const Size band_size{lanes, static_cast<int>(round_up<std::ptrdiff_t>(max_length, 32) + 16)};

  std::vector<std::array<Plane, 2>> scratch(thread_count);
  parallel_for(divide_up(height, lanes), thread_count, [&](int index, int worker) {
    auto& [band, columns] = scratch[worker];
    if (band.empty()) {
      band = Plane(band_size);
      columns = Plane(band_size);
    }
    const int top = index * lanes, count = std::min(lanes, height - top);
    for (const Segment& segment : segments) {
      const RowLayout layout = rows.get_layout(segment.input_end - segment.input_begin);
      for (int y = 0; y < count; ++y)
        rows.filter_vertical(top + y, segment.input_begin, segment.input_end, band.row(y),
                             columns.data());
      for (int y = count; y < lanes; ++y) std::fill_n(band.row(y), layout.length, 0.f);
      array_kernels().transpose({band.data(), band.width()}, lanes, layout.length,
                                {columns.data(), lanes});
      for (std::size_t c = 0; c < out.size(); ++c) {
        resample_kernels().filter_horizontal(
            {columns.data(), layout.offsets[c] - segment.input_begin * layout.step, layout.step},
            &horizontal_taps.taps[segment.begin], segment.end - segment.begin,
            horizontal_taps.weights.data(), max_value,
            {out[c].row(top) + segment.begin, out[c].stride}, count);
      }
    }
  });
}

void filter_rows(ConstMapView in, const Taps& horizontal_taps, MapView out, int thread_count) {
  const int lanes = array_kernels().lanes;
  std::vector<Plane> scratch(thread_count);
  parallel_for(divide_up(in.size.height, lanes), thread_count, [&](int index, int worker) {
    Plane& columns = scratch[worker];
    const int top = index * lanes, count = std::min(lanes, in.size.height - top);
    if (columns.empty()) columns = Plane({in.size.width, lanes}, 0.f);
    array_kernels().transpose({in.row(top), in.stride}, count, in.size.width,
                              {columns.data(), lanes});
    resample_kernels().filter_horizontal({columns.data(), 0, 1}, horizontal_taps.taps.data(),
                                         horizontal_taps.size(), horizontal_taps.weights.data(),
                                         no_upper_bound, {out.row(top), out.stride}, count);
  });
}

void filter(ConstMapView in, const Taps& vertical_taps, const Taps& horizontal_taps, MapView out,
            int thread_count, float max_value) {
  const double tap_count = vertical_taps.taps[vertical_taps.size() / 2].count +
                           horizontal_taps.taps[horizontal_taps.size() / 2].count;
  thread_count =
      choose_thread_count(cost::pass * in.size.pixels() +
                              (cost::pass + cost::multiply_add * tap_count) * out.size.pixels(),
                          thread_count);
  // The horizontal pass is the slower, so it runs on whichever side has fewer rows.
  if (out.size.height <= in.size.height) {
    const RowSource rows{[](int pixel_count) { return RowLayout{pixel_count, 1, {}}; },
                         [&](int y, int begin, int end, float* mixed, float*) {
                           filter_vertical(in, vertical_taps, y, begin, end, no_upper_bound, mixed);
                         }};
    return filter_row_source(rows, horizontal_taps, {out}, thread_count, max_value);
  }
  Plane intermediate({in.size.height, out.size.width});
  filter_rows(in, horizontal_taps, intermediate,
              choose_thread_count(cost::pass * intermediate.count(), thread_count));
  for_each_row(out.size, cost::pass, thread_count, [&](int y) {
    filter_vertical(intermediate, vertical_taps, y, 0, out.size.width, max_value, out.row(y));
  });
}

void resize_into(ConstMapView in, MapView out, int thread_count, float max_value) {
  if (in.size == out.size) {
    return for_each_row(in.size, cost::pass, thread_count, [&](int y) {
      array_kernels().affine(in.row(y), 0, 1, max_value, out.row(y), in.size.width);
    });
  }
  filter(in, Taps::make_resize(in.size.height, out.size.height),
         Taps::make_resize(in.size.width, out.size.width), out, thread_count, max_value);
}

Plane resize(ConstMapView in, Size size, int thread_count) {
  Plane out(size);
  resize_into(in, out, thread_count);
  return out;
}

Planes resize(const Planes& in, Size size, int thread_count) {
  return {resize(in[0], size, thread_count), resize(in[1], size, thread_count),
          resize(in[2], size, thread_count)};
}

Plane gaussian_blur(ConstMapView in, double sigma, int thread_count) {
  // A wide Gaussian is evaluated on a subgrid and interpolated, with an error under 2e-4 of the
  // input's range. This keeps the time linear in the pixel count.
  constexpr double samples_per_sigma = 24;
  const int step = std::max(1, static_cast<int>(sigma / samples_per_sigma));
  const auto [height, width] = in.size;
  const Taps vertical_taps = Taps::make_gaussian(height, sigma, step),
             horizontal_taps = Taps::make_gaussian(width, sigma, step);
  Plane samples({vertical_taps.size(), horizontal_taps.size()});
  filter(in, vertical_taps, horizontal_taps, samples, thread_count);
  if (step == 1) return samples;
  Plane out(in.size);
  filter(samples, Taps::make_step_interpolation(height, step),
         Taps::make_step_interpolation(width, step), out, thread_count);
  return out;
}

Plane transpose_plane(ConstMapView in) {
  Plane out({in.size.width, in.size.height});
  array_kernels().transpose({in.data, in.stride}, in.size.height, in.size.width,
                            {out.data(), out.width()});
  return out;
}

}  // namespace popout::detail
