// Helpers for the layers' *.simd.cpp files.
#pragma once

#include "inference/layer_kernels.hpp"
#include "runtime/simd.hpp"

namespace popout::detail::nn {
namespace {

POPOUT_INLINE int count_groups(int channel_count) { return (channel_count + lanes - 1) / lanes; }

POPOUT_INLINE float* get_row(const Tensor& tensor, int group, int y) {
  const Index row = (y - tensor.first_row) & tensor.row_mask;
  return tensor.data + group * tensor.group_stride + row * tensor.width * lanes;
}

// Prefetches `Count` values into the L2 cache. The weights exceed a core's private caches, and are
// read in runs that are too short for the hardware prefetcher.
template <int Count, class T>
POPOUT_INLINE void prefetch(const T* values) {
  constexpr int cache_line_bytes = 64;
  POPOUT_UNROLL for (int i = 0; i < Count; i += cache_line_bytes / sizeof(T)) {
    __builtin_prefetch(values + i, 0, 2);
  }
}

// The values must be finite.
POPOUT_INLINE Vec load_halves(const Half* values) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtph_ps(0xffff,
                               _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values)));
#elif defined(__F16C__) && POPOUT_LANES == 8
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(values)));
#elif defined(__aarch64__)
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(values)));
#else
  Half __attribute__((vector_size(2 * lanes))) halves;
  __builtin_memcpy(&halves, values, sizeof halves);
  const Ints bits = __builtin_convertvector(halves, Ints), magnitude = bits & 0x7fff;
  const Vec normal = Vec((magnitude << 13) + ((127 - 15) << 23));
  const Vec subnormal = to_float(magnitude) * 0x1p-24f;
  return Vec(Ints(magnitude < 0x400 ? subnormal : normal) | (bits ^ magnitude) << 16);
#endif
}

// Reads only the first `count` values. The remaining lanes are 0.
POPOUT_INLINE Vec load_halves(const Half* values, Index count) {
  if (count >= lanes) return load_halves(values);
  Half padded[lanes] = {};
  for (int lane = 0; lane < count; ++lane) padded[lane] = values[lane];
  return load_halves(padded);
}

POPOUT_INLINE Vec relu(Vec v) { return max(v, Vec{}); }
POPOUT_INLINE Vec hardsigmoid(Vec v) { return min(relu(v * (1 / 6.f) + 0.5f), splat(1)); }

}  // namespace
}  // namespace popout::detail::nn
