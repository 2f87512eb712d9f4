#include "patches/patch_grid_kernels.hpp"

#include "patches/simd_gram.hpp"

namespace popout::detail {
namespace {

// An odd count avoids cache set conflicts between rows.
int count_row_vectors(int patch_width, int column_count) {
  return count_vectors(patch_width * column_count) | 1;
}

Index get_scratch_size(int patch_height, int patch_width, int column_count) {
  const int n = max(patch_height, patch_width);
  const Index rows = Index{max(n, lanes)} * count_row_vectors(patch_width, column_count);
  return (rows + 2 * count_triangle_entries(n) + 2 * n * n + 2 * n + 2 * lanes) * lanes;
}

// Transposes `count` <= lanes `rows` into one vector per column. Writes up to `lanes` extra
// vectors.
POPOUT_INLINE void transpose_rows(Strided<const float> rows, int count, int width,
                                  Vec* __restrict out) {
  for (int x = 0; x < width; x += lanes) {
    Vec block[lanes];
    POPOUT_UNROLL for (int y = 0; y < lanes; ++y) {
      block[y] = y < count ? load_padded(rows.data + y * rows.stride + x) : Vec{};
    }
    transpose(block);
    POPOUT_UNROLL for (int i = 0; i < lanes; ++i) out[x + i] = block[i];
  }
}

// ΣAAᵀ is the Gram matrix of the h image rows of each patch row, independent of the patch
// boundaries. ΣAᵀA is the Gram matrix of each patch's columns, over image rows in any grouping.
void compute_scatter_sums(const PatchBlock& patches, float* sums, float* scratch) {
  const int h = patches.patch_height, w = patches.patch_width;
  const int width = w * patches.column_count, height = h * patches.row_count;
  const int gram_count = count_triangle_entries(w) + count_triangle_entries(h);
  const Index stride = patches.pixels.stride;
  float* const columns = scratch;
  Vec* const grams = reinterpret_cast<Vec*>(columns) + max(count_vectors(width) * lanes, h);
  // Element (x, y) contributes to row y mod h of ΣA.
  const Strided<float> totals{reinterpret_cast<float*>(grams + gram_count), h + lanes};
  __builtin_memset(grams, 0,
                   gram_count * sizeof(Vec) + (w * totals.stride + lanes * lanes) * sizeof(float));

  const auto add_strip = [&](int top) {
    Vec* const vectors = reinterpret_cast<Vec*>(columns);
    const Strided<const float> rows{patches.pixels.data + top * stride, stride};
    if (top + lanes <= height) {
      transpose_rows(rows, lanes, width, vectors);
    } else {
      transpose_rows(rows, height - top, width, vectors);
    }
    accumulate_gram({columns, lanes, w * lanes}, w, patches.column_count, grams);
    for (int x = 0; x < w; ++x) {
      float* const total = totals.data + x * totals.stride + top % h;
      Vec even = load(total), odd{};
      int index = x;
      for (; index + w < width; index += 2 * w) {
        even += vectors[index];
        odd += vectors[index + w];
      }
      store(total, index < width ? even + odd + vectors[index] : even + odd);
    }
  };
  const auto add_band = [&](int top) {
    const float* rows = patches.pixels.data + top * stride;
    const int vector_count = width / lanes, tail_count = width % lanes;
    accumulate_gram({rows, stride, lanes}, h, vector_count, grams + count_triangle_entries(w));
    if (tail_count == 0) return;
    for (int y = 0; y < h; ++y)
      store(columns + y * lanes, load(rows + y * stride + vector_count * lanes, tail_count));
    accumulate_gram({columns, lanes, lanes}, h, 1, grams + count_triangle_entries(w));
  };
  // `add_strip` runs first, since it loads the rows into the cache faster.
  for (int top = 0, strip = 0; top < height; top += h) {
    for (; strip < top + h; strip += lanes) add_strip(strip);
    add_band(top);
  }

  for (int x = 0; x < w; ++x, sums += h) {
    const float* total = totals.data + x * totals.stride;
    for (int y = 0; y < h; ++y) sums[y] = total[y];
    for (int y = h; y < h + lanes; ++y) sums[y % h] += total[y];
  }
  sum_lanes(grams, sums, gram_count);
}

// Yᵀ is applied to the image rows in place. Only the `y_count` result rows are transposed to one
// patch per lane.
void project_patches(const PatchBlock& patches, ProjectionBases bases, Strided<float> features,
                     int grid_width, float* scratch) {
  const int h = patches.patch_height, w = patches.patch_width, width = w * patches.column_count;
  const Index row_length = count_row_vectors(w, patches.column_count) * lanes;
  float *const left_product = scratch, *const transposed = scratch + h * row_length + lanes;
  for (int band = 0; band < patches.row_count; ++band) {
    const float* pixels = patches.pixels.data + band * h * patches.pixels.stride;
    vector_product({bases.y, h, 1}, {pixels, patches.pixels.stride, lanes},
                   {left_product, row_length, lanes}, bases.y_count, h, count_vectors(width));
    for (int first = 0; first < patches.column_count; first += lanes) {
      const int count = min(lanes, patches.column_count - first);
      for (int y = 0; y < bases.y_count; ++y) {
        transpose_rows({left_product + y * row_length + first * w, w}, count, w,
                       reinterpret_cast<Vec*>(transposed) + y * w);
      }
      float* const z = transposed + (h * w + lanes) * lanes;
      vector_product({bases.x, w, 1}, {transposed, lanes, w * lanes},
                     {z, lanes, bases.x_count * lanes}, bases.x_count, w, bases.y_count);
      for (int f = 0; f < bases.x_count * bases.y_count; ++f) {
        store(features.data + f * features.stride + Index{band} * grid_width + first,
              load(z + f * lanes), count);
      }
    }
  }
}

POPOUT_INLINE Vec compute_weighted_sum(const float* values, Index step, const float* weights,
                                       int count) {
  Vec total{};
  for (int i = 0; i < count; ++i) total += weights[i] * load_padded(values + i * step);
  return total;
}

// Sums the neighbors in the element's own column, then the full sums of the adjacent columns.
void blur_neighbors(AxisBlur vertical, AxisBlur horizontal, const float* in, float* out,
                    Strided<float> scratch) {
  const Index width = horizontal.length;
  const auto column_sums = [=](int y) { return scratch.data + 2 * y * scratch.stride; };
  const auto neighbor_sums = [=](int y) { return column_sums(y) + scratch.stride; };
  for (int y = 0; y < vertical.length; ++y) {
    const int first = max(0, y - vertical.radius),
              end = min(vertical.length, y + vertical.radius + 1);
    for (int x = 0; x < width; x += lanes) {
      const Vec neighbors =
          compute_weighted_sum(in + first * width + x, width,
                               vertical.weights + (first - y + vertical.radius), end - first);
      const Vec column_sum = neighbors + load_padded(in + y * width + x);
      store(neighbor_sums(y) + x, neighbors);
      store(column_sums(y) + horizontal.radius + x,
            lane_index < horizontal.length - x ? column_sum : Vec{});
    }
  }
  for (int y = 0; y < vertical.length; ++y) {
    for (int x = 0; x < width; x += lanes) {
      const Vec total = load(neighbor_sums(y) + x) +
                        compute_weighted_sum(column_sums(y) + x, 1, horizontal.weights,
                                             2 * horizontal.radius + 1);
      store(out + y * width + x, total * vertical.scales[y] * load_padded(horizontal.scales + x));
    }
  }
}

void accumulate_contrast(const float* energy, const float* local, float* total, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    const Vec fused =
        sqrt(load(energy + i, remaining_count)) * max(load(local + i, remaining_count), Vec{});
    store(total + i, load(total + i, remaining_count) + fused, remaining_count);
  });
}

void saturate(const float* in, float* out, Index count) {
  constexpr float series_threshold = 0.05f;  // below this, 1 − exp(−x) suffers cancellation
  for_each_vector(count, [=](Index i, Index remaining_count) {
    const Vec x = load(in + i, remaining_count);
    const Vec series = x * (1 - x * (0.5f - x * (1 / 6.f - x * (1 / 24.f))));
    store(out + i, x < series_threshold ? series : 1 - exp(-x), remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(PatchGridKernels, patch_grid_kernels, .get_scratch_size = get_scratch_size,
                      .compute_scatter_sums = compute_scatter_sums,
                      .project_patches = project_patches, .blur_neighbors = blur_neighbors,
                      .accumulate_contrast = accumulate_contrast, .saturate = saturate);

}  // namespace popout::detail
