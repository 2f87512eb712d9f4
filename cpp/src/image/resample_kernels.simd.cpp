#include "image/resample_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

template <int Vectors>
POPOUT_INLINE void filter_block(const float* in, Index stride, const float* weights, int count,
                                Vec max_value, float* out, Index remaining_count) {
  Vec sums[Vectors] = {};
  for (int r = 0; r < count; ++r, in += stride) {
    POPOUT_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] +=
        weights[r] * load(in + v * lanes, remaining_count);
  }
  POPOUT_UNROLL for (int v = 0; v < Vectors; ++v)
      store(out + v * lanes, min(sums[v], max_value), remaining_count);
}

void filter_vertical(Strided<const float> rows, const float* weights, int count, float max_value,
                     float* out, Index length) {
  const Vec upper_bound = splat(max_value);
  const auto filter_vector = [&](Index x, Index remaining_count) {
    filter_block<1>(rows.data + x, rows.stride, weights, count, upper_bound, out + x,
                    remaining_count);
  };
  if (length < lanes) return filter_vector(0, length);
  // Aligns the stores after the first, so that none straddles two cache lines.
  Index x = -reinterpret_cast<std::uintptr_t>(out) / sizeof(float) % lanes;
  if (x > 0) filter_vector(0, lanes);
  for (; x + 8 * lanes <= length; x += 8 * lanes) {
    filter_block<8>(rows.data + x, rows.stride, weights, count, upper_bound, out + x, lanes);
  }
  for (; x < length; x += lanes) filter_vector(min(x, length - lanes), lanes);
}

void filter_horizontal(TransposedBand band, const Tap* taps, int count, const float* weights,
                       float max_value, Strided<float> out, int rows) {
  const Index step = band.step * lanes;
  for_each_vector(count, [&](Index x, Index remaining_count) {
    Vec block[lanes];
    POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
      const Tap tap = taps[x + min<Index>(i, remaining_count - 1)];
      const float* in = band.columns + (band.origin + tap.first * band.step) * lanes;
      const float* weight = weights + tap.weights;
      Vec even = weight[0] * load(in), odd{};
      int t = 1;
      for (; t + 1 < tap.count; t += 2) {
        odd += weight[t] * load(in + t * step);
        even += weight[t + 1] * load(in + (t + 1) * step);
      }
      if (t < tap.count) odd += weight[t] * load(in + t * step);
      block[i] = min(splat(max_value), even + odd);  // this operand order propagates NaN
    }
    transpose(block);
    POPOUT_UNROLL for (int y = 0; y < lanes; ++y) {
      if (y < rows) store(out.data + y * out.stride + x, block[y], remaining_count);
    }
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(ResampleKernels, resample_kernels, .filter_vertical = filter_vertical,
                      .filter_horizontal = filter_horizontal);

}  // namespace popout::detail
