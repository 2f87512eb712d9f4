// SIMD kernels that copy, center and multiply matrices with one sample per row.
#pragma once

#include <cstddef>

#include "runtime/array_kernels.hpp"

namespace popout::detail {

// Row r consists of `segment_count` segments of `length` values; segment s starts at
// values[r·row_step + offsets[s]].
struct SegmentedRows {
  const float* values;
  const std::ptrdiff_t* offsets;
  int segment_count, length;
  std::ptrdiff_t row_step;
};

// `accumulate_scatter` works on panels of 3·lanes columns. This is a multiple of every such width.
inline constexpr int scatter_panel_alignment = 48;

struct ScatterChunk {
  Strided<const float> samples;  // row-major
  int row_count, column_count;
  // One value per column, padded to a multiple of `scatter_panel_alignment` above `column_count`.
  const float* shift;
  // The samples of the next call, to prefetch, or null.
  const float* next_samples;
};

struct SampleKernels {
  // Writes `row_count` packed `rows` to `out`. Reads up to one vector past each segment.
  void (*gather_rows)(const SegmentedRows& rows, int row_count, float* out);
  // out = a − b
  void (*subtract)(const float* a, const float* b, float* out, std::ptrdiff_t count);
  // out(r, c) = in(r, c) − shift[r]
  void (*center_rows)(Strided<const float> in, int row_count, int column_count, const float* shift,
                      Strided<float> out);
  // out(c, r) = samples(r, c) − shift[c]
  void (*transpose_centered)(Strided<const float> samples, int row_count, int column_count,
                             const float* shift, Strided<float> out);
  // With S = [samples, 0] − shift, adds the lower triangle of SᵀS to the first `output_count`
  // columns of `sums`; elements near the diagonal's upper side get arbitrary values. `sums` and
  // `scratch`, which has `row_count` rows, are padded like `shift`.
  void (*accumulate_scatter)(const ScatterChunk& chunk, int output_count, Strided<float> sums,
                             float* scratch);
};

POPOUT_DECLARE_KERNELS(SampleKernels, sample_kernels)

}  // namespace popout::detail
