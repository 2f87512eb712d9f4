// Cross-correlation at small lags: by FFT along y, and directly along x.
//
// The planes are split into bands of `band_height` rows that overlap by 2·margin. The bands, each
// padded to a multiple of the lane count, are concatenated horizontally into one line.
#pragma once

#include <cstddef>

#include "patches/patch_image_view.hpp"
#include "runtime/dispatch.hpp"

namespace popout::detail {

inline constexpr int band_height = 64;
inline constexpr int band_frequency_count = band_height / 2 + 1;
// The columns of the line per call. Their spectra at one frequency fill the L1 cache.
inline constexpr int segment_width = 384;

struct BandLayout {
  PatchImageView planes;
  int step;   // band i starts at row i × step − margin
  int width;  // a multiple of the lane count
  int count;
};

struct CrossCorrelationKernels {
  std::size_t scratch_size;
  // With B a band's spectrum, and A that of the band with its top, bottom and right margins zeroed,
  // adds to `sums` the three real products that form 4·conj(A_c(x))·B_d(x + dx), over the x in
  // `segment`:
  //   A.re·B.re, A.im·B.im and (A.re − A.im)·(B.re + B.im).
  // `sums` has one row per frequency and product, ordered by dx, c and d.
  void (*accumulate_cross_spectra)(const BandLayout& bands, int segment, float* sums,
                                   float* scratch);
};

POPOUT_DECLARE_KERNELS(CrossCorrelationKernels, cross_correlation_kernels)

}  // namespace popout::detail
