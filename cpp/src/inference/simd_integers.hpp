// Integer multiply-add primitives for the transformer's *.simd.cpp files.
#pragma once

#include "inference/simd_layers.hpp"
#include "runtime/simd_products.hpp"

// VNNI is written as inline assembly, so that the compiler cannot emit it anywhere else.
#if defined(__AVX512F__)
#define POPOUT_VNNI(instruction) instruction " %2, %1, %0"
#elif defined(__AVX2__)
#define POPOUT_VNNI(instruction) "%{vex%} " instruction " %2, %1, %0"
#endif

namespace popout::detail::nn {
namespace {

using Shorts = std::int16_t __attribute__((vector_size(4 * lanes), may_alias));
using UnsignedShorts = std::uint16_t __attribute__((vector_size(4 * lanes), may_alias));
using UnsignedInts = std::uint32_t __attribute__((vector_size(4 * lanes), may_alias));

#ifdef POPOUT_VNNI
constexpr bool can_use_vnni = true;
#else
constexpr bool can_use_vnni = false;
#endif

POPOUT_INLINE Ints load_ints(const void* values) {
  Ints v;
  __builtin_memcpy(&v, values, sizeof v);
  return v;
}

// Copies four bytes to every lane.
POPOUT_INLINE Ints broadcast_word(const void* bytes) {
  std::int32_t word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word - Ints{};
}

// The low 22 bits of each lane are `v` rounded to the nearest integer, in two's complement.
POPOUT_INLINE UnsignedInts round_to_low_bits(Vec v) { return UnsignedInts(v + 0x1.8p23f); }

// Rounds both to int16, and stores `low` and `high` in the two halves of each lane.
POPOUT_INLINE Vec pack_int16_pairs(Vec low, Vec high) {
  return Vec((round_to_low_bits(low) & 0xffff) | round_to_low_bits(high) << 16);
}

// Multiplies uint8 by int8, and sums adjacent products. The sums must fit in int16.
POPOUT_INLINE Shorts multiply_byte_pairs(Ints unsigned_bytes, Ints signed_bytes) {
#if defined(__AVX512F__)
  return Shorts(_mm512_maddubs_epi16(__m512i(unsigned_bytes), __m512i(signed_bytes)));
#elif defined(__AVX2__)
  return Shorts(_mm256_maddubs_epi16(__m256i(unsigned_bytes), __m256i(signed_bytes)));
#else
  const UnsignedShorts a = UnsignedShorts(unsigned_bytes), b = UnsignedShorts(signed_bytes);
  return Shorts(a & 0xff) * (Shorts(b << 8) >> 8) + Shorts(a >> 8) * (Shorts(b) >> 8);
#endif
}

// Adds the dot product of each lane's two int16 values in `a` and `b` to `sums`.
template <bool UseVnni = false>
POPOUT_INLINE void accumulate_int16_pairs(Ints& sums, Ints a, Ints b) {
#ifdef POPOUT_VNNI
  if constexpr (UseVnni) {
    asm(POPOUT_VNNI("vpdpwssd") : "+v"(sums) : "v"(a), "v"(b));
    return;
  }
#endif
#if defined(__AVX512F__)
  sums += Ints(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  sums += Ints(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__x86_64__) && POPOUT_LANES == 4
  sums += Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
#elif defined(__aarch64__)
  const int16x8_t x = int16x8_t(a), y = int16x8_t(b);
  sums += vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
  const auto get_low_half = [](Ints v) { return Ints(UnsignedInts(v) << 16) >> 16; };
  sums += get_low_half(a) * get_low_half(b) + (a >> 16) * (b >> 16);
#endif
}

}  // namespace
}  // namespace popout::detail::nn
