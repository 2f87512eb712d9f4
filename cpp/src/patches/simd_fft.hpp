// FFTs of 16, 32 or 64 points, for *.simd.cpp files. Each lane is an independent signal.
#pragma once

#include "runtime/simd.hpp"

#define POPOUT_INLINE_LAMBDA __attribute__((always_inline))

namespace popout::detail {
namespace {

// Copies are member-wise: GCC copies a trivial struct through the stack in half vectors, which
// causes store-forwarding stalls.
struct Complex {
  Complex() = default;
  POPOUT_INLINE Complex(Vec real, Vec imaginary) : re(real), im(imaginary) {}
  POPOUT_INLINE Complex(const Complex& z) : re(z.re), im(z.im) {}
  POPOUT_INLINE Complex& operator=(const Complex& z) {
    re = z.re;
    im = z.im;
    return *this;
  }

  Vec re, im;
};

POPOUT_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
POPOUT_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
POPOUT_INLINE Complex conjugate(Complex z) { return {z.re, -z.im}; }
POPOUT_INLINE Complex multiply_by_minus_i(Complex z) { return {z.im, -z.re}; }

struct RealSpectra {
  Complex of_real, of_imaginary;
};

// Given elements k (`z`) and −k (`mirror`) of a complex FFT, returns element k of the FFTs of the
// input's real and imaginary parts, scaled by 2.
POPOUT_INLINE RealSpectra split_real_spectra(Complex z, Complex mirror) {
  return {z + conjugate(mirror), multiply_by_minus_i(z - conjugate(mirror))};
}

// cos(2πk / 64) for k in [0, 16].
constexpr float quarter_cosines[] = {
    1.f,          0.995184727f, 0.980785280f, 0.956940336f,  0.923879533f, 0.881921264f,
    0.831469612f, 0.773010453f, 0.707106781f, 0.634393284f,  0.555570233f, 0.471396737f,
    0.382683432f, 0.290284677f, 0.195090322f, 0.0980171403f, 0.f};

// Returns z·exp(−2πi·twiddle_index / 64). `twiddle_index` is constant after unrolling, so no branch
// remains.
POPOUT_INLINE Complex apply_twiddle(Complex z, int twiddle_index) {
  if (twiddle_index & 32) z = {-z.re, -z.im};
  if (twiddle_index & 16) z = multiply_by_minus_i(z);
  twiddle_index &= 15;
  if (twiddle_index == 0) return z;
  const float c = quarter_cosines[twiddle_index], s = quarter_cosines[16 - twiddle_index];
  if (twiddle_index == 8) return {(z.re + z.im) * c, (z.im - z.re) * c};
  return {z.re * c + z.im * s, z.im * c - z.re * s};
}

// Calls write(k, X[k]) for each k, where X[k] = Σ read(n)·exp(−2πi·kn / N). All reads precede all
// writes. Uses two passes of short FFTs that each fit in registers.
template <int N, class Read, class Write>
POPOUT_INLINE void compute_fft(Read read, Write write) {
  if constexpr (N == 2) {
    const Complex a = read(0), b = read(1);
    write(0, a + b);
    write(1, a - b);
  } else {
    constexpr int first = N <= 8 ? N / 2 : N == 64 ? 8 : 4, second = N / first;
    Complex intermediate[first][second];
    POPOUT_UNROLL for (int n = 0; n < second; ++n) {
      compute_fft<first>([&](int i) POPOUT_INLINE_LAMBDA { return read(i * second + n); },
                         [&](int k, Complex z) POPOUT_INLINE_LAMBDA {
                           intermediate[k][n] = apply_twiddle(z, 64 / N * k * n);
                         });
    }
    // Without this barrier the compiler interleaves the passes and spills far more registers.
    if constexpr (N > 8) asm("" : "+m"(intermediate));
    POPOUT_UNROLL for (int k = 0; k < first; ++k) {
      compute_fft<second>([&](int n) POPOUT_INLINE_LAMBDA { return intermediate[k][n]; },
                          [&](int i, Complex z) POPOUT_INLINE_LAMBDA { write(k + first * i, z); });
    }
  }
}

// A single out-of-line instance, for FFTs that have no adjacent operation to fuse.
template <int N>
[[gnu::noinline]] void compute_fft_array(const Complex* in, Complex* out) {
  compute_fft<N>([=](int n) POPOUT_INLINE_LAMBDA { return in[n]; },
                 [=](int k, Complex z) POPOUT_INLINE_LAMBDA { out[k] = z; });
}

}  // namespace
}  // namespace popout::detail
