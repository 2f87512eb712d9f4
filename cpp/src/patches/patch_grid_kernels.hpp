// SIMD kernels over a grid of non-overlapping patches.
#pragma once

#include <cstddef>

#include "runtime/array_kernels.hpp"

namespace popout::detail {

// `row_count`×`column_count` adjacent patches. `pixels` points to the top left pixel.
struct PatchBlock {
  Strided<const float> pixels;
  int patch_height, patch_width, row_count, column_count;
};

// The column-major X (patch_width×x_count) and Y (patch_height×y_count) of Z = Yᵀ·A·X.
struct ProjectionBases {
  const float *x, *y;
  int x_count, y_count;
};

// A 1-D blur along one axis of the grid, with zero padding.
struct AxisBlur {
  int length, radius;
  const float* weights;  // 2·radius + 1; the center weight is 1, stored as 0
  const float* scales;   // the normalization factor of each output
};

struct PatchGridKernels {
  using Count = std::ptrdiff_t;
  Count (*get_scratch_size)(int patch_height, int patch_width, int column_count);
  // Writes ΣAᵀ, then the lower triangles of ΣAᵀA and ΣAAᵀ, to `sums`, all by rows.
  void (*compute_scatter_sums)(const PatchBlock& patches, float* sums, float* scratch);
  // Writes the Z of patch (i, j) to column i·`grid_width` + j of `features`.
  void (*project_patches)(const PatchBlock& patches, ProjectionBases bases, Strided<float> features,
                          int grid_width, float* scratch);

  // Blurs `in`, excluding each element's own term. `scratch` is initially zero, with two rows per
  // grid row and a stride of at least width + 2·radius + lanes. Writes up to one vector past the
  // end of `out`.
  void (*blur_neighbors)(AxisBlur vertical, AxisBlur horizontal, const float* in, float* out,
                         Strided<float> scratch);
  // total += sqrt(energy) × local
  void (*accumulate_contrast)(const float* energy, const float* local, float* total, Count count);
  // out = 1 − exp(−in)
  void (*saturate)(const float* in, float* out, Count count);
};

POPOUT_DECLARE_KERNELS(PatchGridKernels, patch_grid_kernels)

}  // namespace popout::detail
