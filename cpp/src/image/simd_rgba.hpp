// Vectors of RGBA8 pixels, one per lane, for *.simd.cpp files.
#pragma once

#include "popout/regions.hpp"
#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

using Pixels = std::uint32_t __attribute__((vector_size(4 * lanes), may_alias));

// These access only the first `count` values. The other lanes load as 0.
template <class Vector, class T>
POPOUT_INLINE Vector load_as(const T* from, Index count) {
  Vector v{};
  if (count >= lanes) {
    __builtin_memcpy(&v, from, sizeof v);
  } else {
    __builtin_memcpy(&v, from, count * sizeof(T));
  }
  return v;
}

POPOUT_INLINE Pixels load(const Rgba* from, Index count) { return load_as<Pixels>(from, count); }

POPOUT_INLINE void store(Rgba* to, Pixels v, Index count) {
  if (count >= lanes) {
    __builtin_memcpy(to, &v, sizeof v);
  } else {
    __builtin_memcpy(to, &v, count * sizeof(Rgba));
  }
}

// Returns channel `index` (red, green, blue, alpha) in [0, 255].
POPOUT_INLINE Vec extract_channel(Pixels pixels, int index) {
  return to_float(Ints(pixels >> 8 * index & 255));
}

// The inverse, with rounding and clamping. The sum of the four packed channels is the pixel.
POPOUT_INLINE Pixels pack_channel(Vec value, int index) {
  return Pixels(to_int(min(max(value, Vec{}), splat(255)) + 0.5f)) << 8 * index;
}

}  // namespace
}  // namespace popout::detail
