// Vector types and operations for *.simd.cpp files, at the width of the file's instruction set.
//
// Those files must keep their code in an unnamed namespace, and use no Eigen, standard templates or
// external inline functions: the linker would merge the copies, and could select the AVX copy for a
// processor without AVX.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/sanitizer.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define POPOUT_INLINE [[gnu::always_inline]] inline
#define POPOUT_UNROLL _Pragma("GCC unroll 64")

#define POPOUT_FOUR(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)
#if POPOUT_LANES == 16
#define POPOUT_EACH_LANE(f) \
  POPOUT_FOUR(f, 0), POPOUT_FOUR(f, 4), POPOUT_FOUR(f, 8), POPOUT_FOUR(f, 12)
#elif POPOUT_LANES == 8
#define POPOUT_EACH_LANE(f) POPOUT_FOUR(f, 0), POPOUT_FOUR(f, 4)
#else
#define POPOUT_EACH_LANE(f) POPOUT_FOUR(f, 0)
#endif

namespace popout::detail {
namespace {

constexpr int lanes = POPOUT_LANES;
using Index = std::ptrdiff_t;
using Vec = float __attribute__((vector_size(4 * lanes), may_alias));
using Ints = std::int32_t __attribute__((vector_size(4 * lanes), may_alias));

#define POPOUT_SAME(i) (i)
constexpr Ints lane_index = {POPOUT_EACH_LANE(POPOUT_SAME)};

POPOUT_INLINE Vec splat(float value) { return value - Vec{}; }

POPOUT_INLINE Vec load(const float* from) {
  Vec v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

// A load that may extend into a Raster's zero padding. AddressSanitizer reports any other such
// load.
#if POPOUT_ASAN
[[gnu::no_sanitize_address, gnu::noinline, maybe_unused]] Vec load_padded(const float* from) {
  typedef Vec Unaligned __attribute__((aligned(4)));
  return *reinterpret_cast<const Unaligned*>(from);
}
#else
POPOUT_INLINE Vec load_padded(const float* from) { return load(from); }
#endif

POPOUT_INLINE void store(float* to, Vec v) { __builtin_memcpy(to, &v, sizeof v); }

// These two access only the first `count` values. The other lanes load as `fill`.
POPOUT_INLINE Vec load(const float* from, Index count, float fill = 0) {
  if (count >= lanes) return load(from);
  const Ints requested = lane_index < static_cast<int>(count);
#if defined(__AVX512F__) && POPOUT_LANES == 16
  const Vec v = _mm512_maskz_loadu_ps(_mm512_movepi32_mask(__m512i(requested)), from);
#elif defined(__AVX__) && POPOUT_LANES == 8
  const Vec v = _mm256_maskload_ps(from, __m256i(requested));
#else
  Vec v{};
  for (int lane = 0; lane < lanes; ++lane) {
    if (lane < count) v[lane] = from[lane];
  }
#endif
  return requested ? v : splat(fill);
}

POPOUT_INLINE void store(float* to, Vec v, Index count) {
  if (count >= lanes) return store(to, v);
#if defined(__AVX512F__) && POPOUT_LANES == 16 && !POPOUT_ASAN
  _mm512_mask_storeu_ps(to, _mm512_movepi32_mask(__m512i(lane_index < static_cast<int>(count))), v);
#else
  for (int lane = 0; lane < lanes; ++lane) {
    if (lane < count) to[lane] = v[lane];
  }
#endif
}

// Runs step(index, remaining_count) for each full vector, with the constant `lanes`, then for the
// tail.
template <class Step>
POPOUT_INLINE void for_each_vector(Index count, Step step) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) step(i, lanes);
  if (i < count) step(i, count - i);
}

// For scalars and vectors. They return `b` where `a` is NaN.
template <class T>
POPOUT_INLINE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
POPOUT_INLINE T max(T a, T b) {
  return a > b ? a : b;
}

// Single-instruction overloads: with a constant operand, GCC would emit a compare and a blend.
#if defined(__AVX512F__) && POPOUT_LANES == 16
POPOUT_INLINE Vec min(Vec a, Vec b) { return _mm512_maskz_min_ps(0xffff, a, b); }
POPOUT_INLINE Vec max(Vec a, Vec b) { return _mm512_maskz_max_ps(0xffff, a, b); }
#elif defined(__AVX__) && POPOUT_LANES == 8
POPOUT_INLINE Vec min(Vec a, Vec b) { return _mm256_min_ps(a, b); }
POPOUT_INLINE Vec max(Vec a, Vec b) { return _mm256_max_ps(a, b); }
#elif defined(__x86_64__) && POPOUT_LANES == 4
POPOUT_INLINE Vec min(Vec a, Vec b) { return _mm_min_ps(a, b); }
POPOUT_INLINE Vec max(Vec a, Vec b) { return _mm_max_ps(a, b); }
#endif

POPOUT_INLINE Vec abs(Vec v) { return Vec(Ints(v) & 0x7fffffff); }
POPOUT_INLINE Vec to_float(Ints v) { return __builtin_convertvector(v, Vec); }
// Rounds toward zero.
POPOUT_INLINE Ints to_int(Vec v) { return __builtin_convertvector(v, Ints); }

POPOUT_INLINE Vec sqrt(Vec v) {
#if defined(__AVX__) && POPOUT_LANES == 8
  return _mm256_sqrt_ps(v);
#elif defined(__x86_64__) && POPOUT_LANES == 4
  return _mm_sqrt_ps(v);
#elif defined(__aarch64__)
  return vsqrtq_f32(v);
#elif defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xffff, v);
#else
  for (int lane = 0; lane < lanes; ++lane) v[lane] = __builtin_sqrtf(v[lane]);
  return v;
#endif
}

// Accurate to about 2 ulp. `x` is clamped to [−87, 87].
POPOUT_INLINE Vec exp(Vec x) {
  x = min(max(x, splat(-87)), splat(87));
  const Vec shifted =
      x * 1.44269504f + 12582912.f;  // 1.5 × 2^23 leaves the integer in the low bits
  const Vec n = shifted - 12582912.f;
  const Vec r = x - n * 0.693359375f + n * 2.12194440e-4f;
  const Vec series =
      1 + r * (1 + r * (0.5f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f))))));
  return series * Vec(((Ints(shifted) + 127) & 0xff) << 23);
}

// `x` must be positive and normal.
POPOUT_INLINE Vec log(Vec x) {
  const Ints from_root_half = Ints(x) - 0x3f3504f3;
  const Vec mantissa = Vec((from_root_half & 0x7fffff) + 0x3f3504f3);
  const Vec s = (mantissa - 1) / (mantissa + 1), t = s * s;
  return to_float(from_root_half >> 23) * 0.693147181f +
         s * (2 + t * (2 / 3.f + t * (2 / 5.f + t * (2 / 7.f + t * (2 / 9.f)))));
}

// Lane i of the result is lane Pick::at(i) of the concatenation of `a` and `b`.
template <class Pick>
POPOUT_INLINE Vec shuffle(Vec a, Vec b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, POPOUT_EACH_LANE(Pick::at));
#else
  return __builtin_shuffle(a, b, Ints{POPOUT_EACH_LANE(Pick::at)});
#endif
}

// Interleaves the low or the high halves within each group of four lanes.
template <int Half>
struct Zip {
  static constexpr int at(int i) { return (i & ~3) + 2 * Half + (i & 3) / 2 + (i & 1) * lanes; }
};

// Alternates the even or the odd blocks of a and b.
template <int Block, int Odd>
struct Blocks {
  static constexpr int at(int i) { return (i & ~Block) + Odd * Block + (i & Block ? lanes : 0); }
};

template <int Block>
POPOUT_INLINE void swap_blocks(Vec (&rows)[lanes]) {
  if constexpr (Block < lanes) {
    POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
      if (i & Block) continue;
      const Vec a = rows[i], b = rows[i + Block];
      rows[i] = shuffle<Blocks<Block, 0>>(a, b);
      rows[i + Block] = shuffle<Blocks<Block, 1>>(a, b);
    }
    swap_blocks<2 * Block>(rows);
  }
}

POPOUT_INLINE void transpose(Vec (&rows)[lanes]) {
  POPOUT_UNROLL for (int i = 0; i < lanes; i += 4) {
    Vec* r = rows + i;
    const Vec a = shuffle<Zip<0>>(r[0], r[2]), b = shuffle<Zip<1>>(r[0], r[2]);
    const Vec c = shuffle<Zip<0>>(r[1], r[3]), d = shuffle<Zip<1>>(r[1], r[3]);
    r[0] = shuffle<Zip<0>>(a, c);
    r[1] = shuffle<Zip<1>>(a, c);
    r[2] = shuffle<Zip<0>>(b, d);
    r[3] = shuffle<Zip<1>>(b, d);
  }
  swap_blocks<4>(rows);
}

template <int Block>
POPOUT_INLINE Vec fold(Vec a, Vec b) {
  return shuffle<Blocks<Block, 0>>(a, b) + shuffle<Blocks<Block, 1>>(a, b);
}

template <int Block = lanes / 2>
POPOUT_INLINE float sum(Vec v) {
  if constexpr (Block == 0) {
    return v[0];
  } else {
    return sum<Block / 2>(v + shuffle<Blocks<Block, 1>>(v, v));
  }
}

// Lane i of the result is the sum of the lanes of rows[i], for `lanes` rows.
template <int Count = lanes>
POPOUT_INLINE Vec sum_rows(const Vec* rows) {
  if constexpr (Count == 4) {
    const Vec a = shuffle<Zip<0>>(rows[0], rows[2]) + shuffle<Zip<1>>(rows[0], rows[2]);
    const Vec b = shuffle<Zip<0>>(rows[1], rows[3]) + shuffle<Zip<1>>(rows[1], rows[3]);
    return shuffle<Zip<0>>(a, b) + shuffle<Zip<1>>(a, b);
  } else {
    return fold<Count / 2>(sum_rows<Count / 2>(rows), sum_rows<Count / 2>(rows + Count / 2));
  }
}

POPOUT_INLINE float reduce_min(Vec v) {
  float min_value = v[0];
  for (int lane = 1; lane < lanes; ++lane) min_value = min(v[lane], min_value);
  return min_value;
}

POPOUT_INLINE float reduce_max(Vec v) { return -reduce_min(-v); }

}  // namespace
}  // namespace popout::detail
