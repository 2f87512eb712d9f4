// Overlap-save FFT correlation over square tiles, with one tile per SIMD lane.
#pragma once

#include <cstddef>

#include "patches/patch_image_view.hpp"
#include "runtime/array_kernels.hpp"

namespace popout::detail {

// `count` overlapping tiles in row-major order. Tile (i, j) starts at pixel (i·step, j·step).
struct Tiling {
  PatchImageView planes;
  int step, column_count, count;
};

// Two real filters form the real and imaginary parts of one complex filter, since their responses
// are only squared and summed.
struct FilterPairs {
  const float* spectra;       // 6·tile_size² floats per pair
  const float* offsets;       // one per filter, subtracted from its response
  const int* channel_counts;  // per pair: the filters are zero in all later channels
  int count;
};

struct TileKernels {
  int tile_size;
  int max_step;                 // the maximum `Tiling::step`
  double nanoseconds_per_pair;  // measured, for one batch of tiles
  std::size_t scratch_size;
  // Writes the `spectra` of `pair_count` <= lanes filter pairs, whose elements are ordered by row,
  // column and channel. An odd filter count must be padded with a zero filter.
  void (*transform_filters)(const float* filters, int pair_count, int patch_size, float* spectra,
                            float* scratch);
  // Writes the sum of squared filter responses to `scores`, for each patch inside the `lanes` tiles
  // of `batch`.
  void (*score_tiles)(const Tiling& tiling, int batch, FilterPairs filters, Strided<float> scores,
                      float* scratch);
};

struct FilterBankKernels {
  TileKernels variants[4];
};

POPOUT_DECLARE_KERNELS(FilterBankKernels, filter_bank_kernels)

}  // namespace popout::detail
