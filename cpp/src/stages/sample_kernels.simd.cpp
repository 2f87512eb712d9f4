#include "stages/sample_kernels.hpp"

#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

constexpr int floats_per_cache_line = 16;

// Full-vector stores run into the next segment, which overwrites them. Only the last rows, whose
// stores could pass the end of `out`, use partial stores.
void gather_rows(const SegmentedRows& rows, int row_count, float* out) {
  const auto [values, offsets, segment_count, length, row_step] = rows;
  const Index row_length = Index{segment_count} * length;
  const float* const end = out + row_count * row_length;
  for (int r = 0; r < row_count; ++r) {
    const float* row = values + r * row_step;
    const bool has_slack = end - out >= row_length + lanes;
    for (int s = 0; s < segment_count; ++s, out += length) {
      const float* segment = row + offsets[s];
      if (has_slack) {
        for (int x = 0; x < length; x += lanes) store(out + x, load_padded(segment + x));
      } else {
        for (int x = 0; x < length; x += lanes)
          store(out + x, load_padded(segment + x), length - x);
      }
    }
  }
}

void subtract(const float* a, const float* b, float* out, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(out + i, load(a + i, remaining_count) - load(b + i, remaining_count), remaining_count);
  });
}

void center_rows(Strided<const float> in, int row_count, int column_count, const float* shift,
                 Strided<float> out) {
  for (int r = 0; r < row_count; ++r) {
    const float* row = in.data + r * in.stride;
    const float row_shift = shift[r];
    for_each_vector(column_count, [=](Index i, Index remaining_count) {
      store(out.data + r * out.stride + i, load(row + i, remaining_count) - row_shift,
            remaining_count);
      __builtin_prefetch(row + 8 * in.stride + i, 0, 2);
    });
  }
}

void transpose_centered(Strided<const float> samples, int row_count, int column_count,
                        const float* shift, Strided<float> out) {
  for_each_vector(row_count, [=](Index y, Index height) {
    for_each_vector(column_count, [=](Index x, Index width) {
      const Vec shifts = load(shift + x, width);
      Vec block[lanes];
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
        const float* source = samples.data + (y + i) * samples.stride + x;
        block[i] = i < height ? load(source, width) - shifts : Vec{};
        __builtin_prefetch(source + 2 * lanes * samples.stride, 0, 2);
      }
      transpose(block);
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
        if (i < width) store(out.data + (x + i) * out.stride + y, block[i], height);
      }
    });
  });
}

constexpr int panel_vector_count = 3, panel_width = panel_vector_count * lanes, block_height = 4;

// Adds aᵀ·b to `sums`, for `block_height` columns of panel `a` and `VectorCount` vectors of `b`.
template <int VectorCount>
POPOUT_INLINE void accumulate_block(const float* a, const float* b, int depth,
                                    Strided<float> sums) {
  Vec totals[block_height][VectorCount] = {};
  _Pragma("GCC unroll 4") for (int k = 0; k < depth; ++k, a += panel_width, b += panel_width) {
    Vec row[VectorCount];
    POPOUT_UNROLL for (int j = 0; j < VectorCount; ++j) {
      row[j] = load(b + j * lanes);
      keep_in_register(row[j]);
    }
    POPOUT_UNROLL for (int i = 0; i < block_height; ++i) {
      POPOUT_UNROLL for (int j = 0; j < VectorCount; ++j) totals[i][j] += a[i] * row[j];
    }
  }
  POPOUT_UNROLL for (int i = 0; i < block_height; ++i) {
    POPOUT_UNROLL for (int j = 0; j < VectorCount; ++j) {
      float* const target = sums.data + i * sums.stride + j * lanes;
      store(target, load(target) + totals[i][j]);
    }
  }
}

void accumulate_scatter(const ScatterChunk& chunk, int output_count, Strided<float> sums,
                        float* scratch) {
  const int depth = chunk.row_count, width = chunk.column_count + 1;
  const auto get_column = [=](int x) {
    return scratch + Index{x / panel_width} * depth * panel_width + x % panel_width;
  };
  for (int k = 0; k < depth; ++k) {
    const float* row = chunk.samples.data + k * chunk.samples.stride;
    for (int x = 0; x < width; x += panel_width) {
      float* const target = get_column(x) + k * panel_width;
      POPOUT_UNROLL for (int j = 0; j < panel_width; j += lanes) {
        store(target + j,
              load(row + x + j, chunk.column_count - x - j) - load(chunk.shift + x + j));
      }
    }
  }
  int prefetched_count = chunk.next_samples ? 0 : depth;
  for (int left = 0; left < output_count; left += panel_width) {
    for (int top = left; top < width; top += block_height) {
      if (prefetched_count < depth) {
        const float* row = chunk.next_samples + prefetched_count++ * chunk.samples.stride;
        for (int x = 0; x < width; x += floats_per_cache_line) __builtin_prefetch(row + x, 0, 2);
      }
      const Strided<float> block{sums.data + top * sums.stride + left, sums.stride};
      if (top - left < 2 * lanes) {
        accumulate_block<2>(get_column(top), get_column(left), depth, block);
      } else {
        accumulate_block<panel_vector_count>(get_column(top), get_column(left), depth, block);
      }
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(SampleKernels, sample_kernels, .gather_rows = gather_rows,
                      .subtract = subtract, .center_rows = center_rows,
                      .transpose_centered = transpose_centered,
                      .accumulate_scatter = accumulate_scatter);

}  // namespace popout::detail
