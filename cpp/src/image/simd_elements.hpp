// Traits and normalization of the caller's element types, for *.simd.cpp files.
#pragma once

#include "image/read_kernels.hpp"
#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

template <class To, class From>
POPOUT_INLINE To bit_cast(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// `Bits` is the storage type and `Real` the arithmetic type. `to_sort_key` maps bits to an integer
// with the value's order, and is its own inverse.
template <class Stored, class Arithmetic>
struct Integer {
  using Bits = Stored;
  using Real = Arithmetic;
  static constexpr bool is_floating = false, has_fixed_range = false;

  static Bits load_bits(const unsigned char* address) {
    Bits stored;
    __builtin_memcpy(&stored, address, sizeof stored);
    return stored;
  }
  template <class T>
  static T to_sort_key(T bits) {
    return bits;
  }
  static Real to_real(Bits bits) { return static_cast<Real>(bits); }
};

struct Byte : Integer<std::uint8_t, float> {
  static constexpr bool has_fixed_range = true;
};

template <class Signed, class Real>
struct Floating : Integer<Signed, Real> {
  static constexpr bool is_floating = true;

  template <class T>
  static T to_sort_key(T bits) {
    constexpr auto magnitude = static_cast<Signed>(~0ull >> (65 - 8 * sizeof(Signed)));
    return static_cast<T>(bits ^ (bits >> (8 * sizeof(Signed) - 1) & magnitude));
  }
  static Real to_real(Signed bits) {
    if constexpr (sizeof bits == 2) {
      const std::int32_t magnitude = (bits & 0x7fff) << 13;
      const float finite = bit_cast<float>(magnitude) * 0x1p112f;
      const std::int32_t special = magnitude >= 0x0f800000 ? 0x7f800000 : 0;
      return bit_cast<float>(bit_cast<std::int32_t>(finite) | special | (bits & INT32_MIN));
    } else {
      return bit_cast<Real>(bits);
    }
  }
};

template <class Visit>
POPOUT_INLINE auto visit_element_type(Element element, Visit visit) {
  switch (element) {
    case Element::uint8:
      return visit(Byte{});
    case Element::int8:
      return visit(Integer<std::int8_t, float>{});
    case Element::uint16:
      return visit(Integer<std::uint16_t, float>{});
    case Element::int16:
      return visit(Integer<std::int16_t, float>{});
    case Element::uint32:
      return visit(Integer<std::uint32_t, double>{});
    case Element::int32:
      return visit(Integer<std::int32_t, double>{});
    case Element::uint64:
      return visit(Integer<std::uint64_t, double>{});
    case Element::int64:
      return visit(Integer<std::int64_t, double>{});
    case Element::float16:
      return visit(Floating<std::int16_t, float>{});
    case Element::float32:
      return visit(Floating<std::int32_t, float>{});
    case Element::float64:
      return visit(Floating<std::int64_t, double>{});
    default:
      return visit(Integer<std::uint8_t, float>{});
  }
}

// Maps elements from an IntensityRange to [0, 1].
template <class Type>
class IntensityNormalizer {
 public:
  // The factor that `read_vector` omits, which a caller can fold into a weight.
  static constexpr float unit = Type::has_fixed_range ? 1 / 255.f : 1;

  // Values are halved so that the widest range cannot overflow. Rounding the scale up maps white to
  // exactly 1, and `offset_` compensates for the rounding of black.
  explicit IntensityNormalizer(IntensityRange range)
      : half_black_(static_cast<Real>(range.black / 2)),
        scale_(static_cast<Real>(min((1 + 6e-8) / (range.white / 2 - range.black / 2), max_scale))),
        offset_(static_cast<Real>((half_black_ - range.black / 2) * scale_)) {}

  POPOUT_INLINE float read_scalar(const unsigned char* address) const {
    return static_cast<float>(normalize(Type::to_real(Type::load_bits(address)))) * unit;
  }

  POPOUT_INLINE Vec read_vector(const unsigned char* address) const {
    if constexpr (Type::is_floating && size == sizeof(float)) {
      Vec values;
      __builtin_memcpy(&values, address, sizeof values);
      return normalize(values);
    }
    // GCC widens integers in halves, unless it is given the instruction.
#if defined(__AVX512F__) && POPOUT_LANES == 16
    if constexpr (is_unsigned && size == 1)
      return normalize(to_float(Ints(_mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_epi8(address)))));
    if constexpr (is_unsigned && size == 2)
      return normalize(
          to_float(Ints(_mm512_maskz_cvtepu16_epi32(0xffff, _mm256_loadu_epi16(address)))));
#elif defined(__AVX2__) && POPOUT_LANES == 8
    if constexpr (is_unsigned && size == 1)
      return normalize(to_float(Ints(_mm256_cvtepu8_epi32(_mm_loadu_si64(address)))));
    if constexpr (is_unsigned && size == 2) {
      const __m128i narrow = _mm_loadu_si128(reinterpret_cast<const __m128i_u*>(address));
      return normalize(to_float(Ints(_mm256_cvtepu16_epi32(narrow))));
    }
#endif
    typedef typename Type::Bits Stored __attribute__((vector_size(lanes * size)));
    if constexpr (!Type::is_floating && size <= 2) {
      Stored narrow;
      __builtin_memcpy(&narrow, address, sizeof narrow);
      return normalize(to_float(__builtin_convertvector(narrow, Ints)));
    }
    float values[lanes];
    _Pragma("GCC unroll 1") for (int lane = 0; lane < lanes; ++lane) values[lane] =
        read_scalar(address + lane * size);
    return load(values);
  }

 private:
  using Real = typename Type::Real;
  static constexpr Index size = sizeof(typename Type::Bits);
  static constexpr bool is_unsigned = static_cast<typename Type::Bits>(-1) > 0;
  static constexpr double max_scale = sizeof(Real) == 4 ? __FLT_MAX__ : __DBL_MAX__;

  template <class T>
  POPOUT_INLINE T normalize(T value) const {
    if constexpr (Type::has_fixed_range) return value;
    const T clipped = min(max((value / 2 - half_black_) * scale_ + offset_, T{}), T{} + 1);
    return Type::is_floating ? clipped + value * 0 : clipped;
  }

  Real half_black_, scale_, offset_;
};

}  // namespace
}  // namespace popout::detail
