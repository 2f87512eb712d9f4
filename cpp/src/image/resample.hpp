// Separable filters: resizing and blurring.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <vector>

#include "image/plane.hpp"
#include "image/taps.hpp"

namespace popout::detail {

inline constexpr float no_upper_bound = std::numeric_limits<float>::max();

// Uses area averaging on an axis that shrinks and linear interpolation on one that grows. Outputs
// are clamped to `max_value`, so that rounding cannot take a map above 1.
void resize_into(ConstMapView in, MapView out, int thread_count = 1,
                 float max_value = no_upper_bound);
Plane resize(ConstMapView in, Size size, int thread_count = 1);
Planes resize(const Planes& in, Size size, int thread_count = 1);

Plane gaussian_blur(ConstMapView in, double sigma, int thread_count = 1);
Plane transpose_plane(ConstMapView in);

// `vertical_taps` has one tap per row of `out`, and `horizontal_taps` one per column.
void filter(ConstMapView in, const Taps& vertical_taps, const Taps& horizontal_taps, MapView out,
            int thread_count = 1, float max_value = no_upper_bound);
// Applies only a horizontal filter. `out` may equal `in`.
void filter_rows(ConstMapView in, const Taps& horizontal_taps, MapView out, int thread_count = 1);

// The layout of pixels in an array of `length` floats: channel c of pixel i is at offsets[c] + i ×
// step.
struct RowLayout {
  std::ptrdiff_t length, step;
  std::array<std::ptrdiff_t, 4> offsets;
};

// An image that applies the vertical pass itself, so that it can fuse it with type conversion.
struct RowSource {
  std::function<RowLayout(int pixel_count)> get_layout;
  // Writes input columns [begin, end) of output row y. `scratch` has the length of `out`.
  std::function<void(int y, int begin, int end, float* out, float* scratch)> filter_vertical;
};

// Applies the horizontal pass to `rows`. `out` has one map per channel.
void filter_row_source(const RowSource& rows, const Taps& horizontal_taps,
                       const std::vector<MapView>& out, int thread_count, float max_value);

}  // namespace popout::detail
