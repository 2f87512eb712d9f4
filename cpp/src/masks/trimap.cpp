#include "masks/trimap.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// The rows of `log_odds` must be packed.
Mask make_strip_trimap(ConstMapView log_odds, TrimapOptions options) {
  const Size size = log_odds.size;
  const float* values = log_odds.data;
  constexpr std::uint8_t background_bit = 1, foreground_bit = 2, both_classes = 3;
  const auto get_class_bit = [=](std::size_t i) {
    return values[i] > 0 ? foreground_bit : background_bit;
  };
  const Mask nearby = dilate_bits(make_mask(size, get_class_bit), options.radius);
  const Mask interior = make_mask(size, [bits = nearby.data()](std::size_t i) {
    return bits[i] == both_classes ? 0 : bits[i];
  });
  const Mask near_interior = dilate_bits(interior, options.radius + 1);
  Mask trimap =
      make_mask(size, [=, inside = interior.data(), near = near_interior.data()](std::size_t i) {
        const bool is_thin = !(near[i] & get_class_bit(i));
        const bool is_known =
            ((std::abs(values[i]) > options.threshold) & ((inside[i] != 0) | is_thin));
        return is_known ? values[i] > 0 : unknown_bit;
      });
  for (int y = 1; y + 1 < size.height; ++y) {
    const float *above = log_odds.row(y - 1), *row = log_odds.row(y), *below = log_odds.row(y + 1);
    const std::uint8_t* near = near_interior.row(y);
    std::uint8_t* labels = trimap.row(y);
    for (int x = 1, end = size.width - 1; x < end; ++x) {
      const float flank = std::min(std::max(row[x - 1], row[x + 1]), std::max(above[x], below[x]));
      const bool is_wire =
          (row[x] >= flank) & (row[x] > options.ridge_threshold) & !(near[x] & foreground_bit);
      labels[x] = is_wire ? 1 : labels[x];
    }
  }
  return trimap;
}

}  // namespace

Mask make_trimap(const Map& log_odds, TrimapOptions options, int thread_count) {
  const int height = log_odds.height(), context_rows = 2 * options.radius + 1;
  thread_count = choose_thread_count(2 * cost::heavy_pass * log_odds.count(), thread_count);
  Mask trimap(log_odds.size());
  parallel_for_chunks(
      height, divide_up(height, thread_count), thread_count, [&](int top, int bottom) {
        const int first = std::max(top - context_rows, 0),
                  last = std::min(bottom + context_rows, height);
        const Mask strip =
            make_strip_trimap({log_odds.row(first), {last - first, log_odds.width()}}, options);
        std::copy(strip.row(top - first), strip.row(bottom - first), trimap.row(top));
      });
  return trimap;
}

void apply_trimap(const Mask& trimap, MaskView labels) {
  for (int y = 0; y < trimap.height(); ++y) {
    std::transform(trimap.row(y), trimap.row(y + 1), labels.row(y), labels.row(y),
                   [](std::uint8_t known, std::uint8_t label) {
                     return known == unknown_bit ? label : known;
                   });
  }
}

}  // namespace popout::detail
