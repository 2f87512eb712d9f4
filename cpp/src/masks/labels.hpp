// Per-pixel labels, and the operations on them that need no image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "popout/regions.hpp"

namespace popout::detail {

// Bit 0 of a label is 1 for foreground. This bit marks a label that a cut may change.
constexpr std::uint8_t unknown_bit = 2;

// Counts the labels that equal 1.
inline double count_foreground(const Mask& labels) {
  return static_cast<double>(std::count(labels.begin(), labels.end(), 1));
}

// Returns predicate(i) for each row-major index i.
template <class Predicate>
Mask make_mask(Size size, Predicate predicate) {
  Mask mask(size);
  std::uint8_t* values = mask.data();
  for (std::size_t i = 0, count = mask.count(); i < count; ++i) values[i] = predicate(i);
  return mask;
}

Mask threshold_at_zero(const Map& values);

// Returns the bitwise OR of the square of side 2 × radius + 1 around each value.
Mask dilate_bits(const Mask& bits, int radius);

// Flips each connected component of `label` with at most `max_area` pixels, unless
// should_keep(area, mean of vote(y, x)) is true.
void flip_small_components(MaskView labels, int label, double max_area,
                           const std::function<float(int, int)>& vote,
                           const std::function<bool(double, double)>& should_keep);

// Repeats each label over 2×2 pixels of `fine`, whose odd sides are rounded up in `coarse`.
void upsample_labels_2x(const Mask& coarse, MaskView fine, int thread_count);

// Returns the label at the center of each pixel of a coarser grid of `size`.
Mask subsample_labels(MaskView labels, Size size);

}  // namespace popout::detail
