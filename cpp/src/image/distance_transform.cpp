#include "image/distance_transform.hpp"

#include <algorithm>
#include <cstdlib>

namespace popout::detail {
namespace {

// Sentinel for a column with no foreground pixel. It is farther than any valid row.
constexpr int no_row = -static_cast<int>(max_pixels);

}  // namespace

DistanceTransform::DistanceTransform(RasterView<const std::uint8_t> foreground)
    : nearest_rows_(foreground.size), envelope_(foreground.size.width) {
  const int height = foreground.size.height, width = foreground.size.width;
  std::fill_n(nearest_rows_.row(0), width, no_row);
  for (int y = 0; y < height; ++y) {
    const std::uint8_t* foreground_row = foreground.row(y);
    const int* above = nearest_rows_.row(std::max(y - 1, 0));
    int* row = nearest_rows_.row(y);
    for (int x = 0; x < width; ++x) row[x] = std::max(above[x], foreground_row[x] ? y : no_row);
  }
  for (int y = height - 2; y >= 0; --y) {
    const int* below = nearest_rows_.row(y + 1);
    int* row = nearest_rows_.row(y);
    for (int x = 0; x < width; ++x) {
      row[x] = std::abs(below[x] - y) < y - row[x] ? below[x] : row[x];
    }
  }
}

void DistanceTransform::find_nearest_columns(int y, int* columns) {
  const int* rows = nearest_rows_.row(y);
  const int width = nearest_rows_.width();
  for (int x = 0; x < width;) {
    for (; x < width && rows[x] == y; ++x) columns[x] = x;
    // The foreground pixels that bound a background run are nearer to it than any beyond them.
    const int begin = std::max(x - 1, 0);
    x = static_cast<int>(std::find(rows + x, rows + width, y) - rows);
    compute_lower_envelope(y, begin, std::min(x + 1, width), columns);
  }
}

void DistanceTransform::compute_lower_envelope(int y, int begin, int end, int* columns) {
  // True if `b` is nowhere below both `a` and `c`. The products would overflow int64.
  const auto is_dominated = [](Parabola a, Parabola b, Parabola c) {
    return static_cast<double>(b.intercept - a.intercept) *
               static_cast<double>(c.column - b.column) >=
           static_cast<double>(c.intercept - b.intercept) *
               static_cast<double>(b.column - a.column);
  };
  const int* rows = nearest_rows_.row(y);
  Parabola* const first = envelope_.data();
  Parabola* envelope_end = first;
  for (std::int64_t x = begin; x < end; ++x) {
    if (rows[x] == no_row) continue;
    const std::int64_t dy = rows[x] - y;
    const Parabola next{x, x * x + dy * dy};
    while (envelope_end - first >= 2 && is_dominated(envelope_end[-2], envelope_end[-1], next))
      --envelope_end;
    *envelope_end++ = next;
  }
  const Parabola* lowest = first;
  for (int x = begin; x < end; ++x) {
    while (lowest + 1 < envelope_end && lowest[1].evaluate(x) < lowest->evaluate(x)) ++lowest;
    columns[x] = static_cast<int>(lowest->column);
  }
}

}  // namespace popout::detail
