// Register tiles for the convolutions' *.simd.cpp files.
#pragma once

#include "inference/simd_layers.hpp"
#include "runtime/simd_products.hpp"

namespace popout::detail::nn {
namespace {

// Leaves registers for a few weights and one input. SSE2, without FMA, needs one for a product too.
constexpr int max_accumulator_count = vector_registers == 32 ? 24 : lanes == 4 ? 10 : 12;

// A convolution's accumulators, for `GroupCount` output groups at `PixelCount` adjacent pixels.
template <int GroupCount, int PixelCount>
struct Tile {
  Vec sums[GroupCount][PixelCount];

  // Calls visit(sum, group index, pixel index).
  template <class Visit>
  POPOUT_INLINE void for_each_sum(Visit visit) {
    POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) {
      POPOUT_UNROLL for (int p = 0; p < PixelCount; ++p) visit(sums[g][p], g, p);
    }
  }

  POPOUT_INLINE explicit Tile(const Vec* bias) {
    for_each_sum([&](Vec& total, int g, int) { total = bias[g]; });
  }

  // Adds get_input(pixel index) times each group's weights, which are `group_stride` floats apart.
  template <class GetInput>
  POPOUT_INLINE void accumulate(const float* weights, Index group_stride, GetInput get_input) {
    Vec weight[GroupCount];
    POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) weight[g] = load(weights + g * group_stride);
    POPOUT_UNROLL for (int p = 0; p < PixelCount; ++p) {
      POPOUT_UNROLL for (int g = 0; g < GroupCount; ++g) sums[g][p] += weight[g] * get_input(p);
    }
  }

  POPOUT_INLINE void activate_and_store(Activation activation, float* output, Index group_stride) {
    if (activation == Activation::relu) {
      for_each_sum([](Vec& total, int, int) { total = relu(total); });
    } else if (activation == Activation::hardswish) {
      for_each_sum([](Vec& total, int, int) { total *= hardsigmoid(total); });
    }
    for_each_sum(
        [&](Vec total, int g, int p) { store(output + g * group_stride + p * lanes, total); });
  }
};

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

// Calls run(Constant<value>), for `value` in [1, Max].
template <int Max, class Run>
POPOUT_INLINE void dispatch_constant(int value, Run run) {
  if constexpr (Max > 1) {
    if (value < Max) return dispatch_constant<Max - 1>(value, run);
  }
  run(Constant<Max>{});
}

// Splits [0, count) into the fewest tiles of at most `MaxLength`. Their lengths differ by at most
// 1, since a short tile has too few accumulators to hide the FMA latency. Calls
// run(Constant<length>, begin, end) for the range of each length. `count` must be positive.
template <int MaxLength, class Run>
POPOUT_INLINE void for_each_tile_length(int count, Run run) {
  const int tile_count = (count + MaxLength - 1) / MaxLength, min_length = count / tile_count;
  int end = count % tile_count * (min_length + 1);
  int length = min_length + (end > 0);
  for (int begin = 0; begin < count; --length) {
    if (length == min_length) end = count;
    dispatch_constant<MaxLength>(length, [&](auto constant) { run(constant, begin, end); });
    begin = end;
  }
}

// Whether a tile touches each edge of its row. Where it does not, at least two pixels follow it.
struct TileEdges {
  bool left, right;
};

// Adds one row of a depthwise filter to `sums`. The first sum's window is centered on `inputs`.
template <int KernelSize, int Stride, int PixelCount>
POPOUT_INLINE void accumulate_filter_row(Vec (&sums)[PixelCount], const float* weights,
                                         const float* inputs, TileEdges edges) {
  constexpr int radius = KernelSize / 2, length = PixelCount * Stride;
  Vec taps[KernelSize];
  POPOUT_UNROLL for (int t = 0; t < KernelSize; ++t) taps[t] = load(weights + t * lanes);
  const auto add_columns = [&](int begin, int end) __attribute__((always_inline)) {
    POPOUT_UNROLL for (int i = begin; i < end; ++i) {
      const Vec value = load(inputs + i * lanes);
      POPOUT_UNROLL for (int t = 0; t < KernelSize; ++t) {
        const int center = i + radius - t;
        if (center >= 0 && center < length && center % Stride == 0) {
          sums[center / Stride] += taps[t] * value;
        }
      }
    }
  };
  if (!edges.left) add_columns(-radius, 0);
  add_columns(0, length);
  if (!edges.right) add_columns(length, length - Stride + radius + 1);
}

}  // namespace
}  // namespace popout::detail::nn
