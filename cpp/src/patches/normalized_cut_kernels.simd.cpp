#include "patches/normalized_cut_kernels.hpp"

#include "patches/simd_gram.hpp"

namespace popout::detail {
namespace {

// A distance below this fraction of the two squared norms counts as 0. Otherwise rounding error
// would select the landmarks once every sample duplicates one.
constexpr float min_relative_distance = 1e-5f;
// Smaller affinities are negligible, and their products would be slow subnormals.
constexpr float min_exponent = -30;

void convert_products_to_distances(float* products, const float* energy, float landmark_energy,
                                   float* min_distances, Index count) {
  for (Index i = 0; i < count; i += lanes) {
    const Vec energies = load(energy + i) + landmark_energy, raw = load(products + i) + energies;
    const Vec distance = raw > min_relative_distance * energies ? raw : Vec{};
    store(products + i, distance);
    store(min_distances + i, min(distance, load(min_distances + i)));
  }
}

void convert_distances_to_affinities(Strided<float> matrix, int row_count,
                                     const float* min_distances, float scale, Index count) {
  for (Index i = 0; i < count; i += lanes) {
    float* column = matrix.data + i;
    Vec total{};
    for (int row = 0; row < row_count; ++row) {
      const Vec exponent = (load(min_distances + i) - load(column + row * matrix.stride)) * scale;
      const Vec affinity = exponent > min_exponent ? exp(exponent) : Vec{};
      store(column + row * matrix.stride, affinity);
      total += affinity;
    }
    const Vec scale_to_unit_sum = lane_index < static_cast<int>(count - i) ? 1 / total : Vec{};
    for (int row = 0; row < row_count; ++row)
      store(column + row * matrix.stride, load(column + row * matrix.stride) * scale_to_unit_sum);
  }
}

void compute_gram(Strided<const float> matrix, int row_count, Index count, float* sums,
                  float* scratch) {
  constexpr Index chunk_size = 512;  // keeps the chunk in the cache
  Vec* total = reinterpret_cast<Vec*>(scratch);
  __builtin_memset(total, 0, (count_triangle_entries(row_count) + 15) / 16 * 16 * sizeof(Vec));
  for (Index i = 0; i < count; i += chunk_size) {
    const int vector_count = static_cast<int>((min(chunk_size, count - i) + lanes - 1) / lanes);
    accumulate_gram({matrix.data + i, matrix.stride, lanes}, row_count, vector_count, total);
  }
  sum_lanes(total, sums, count_triangle_entries(row_count));
}

void find_column_argmax(Strided<const float> matrix, int row_count, int* out, Index count) {
  for (Index i = 0; i < count; i += lanes) {
    Vec max_magnitude = splat(-1);
    Ints best_rows{};
    for (int row = 0; row < row_count; ++row) {
      const Vec magnitude = abs(load(matrix.data + row * matrix.stride + i));
      best_rows = magnitude > max_magnitude ? Ints{} + row : best_rows;
      max_magnitude = max(magnitude, max_magnitude);
    }
    for (int lane = 0; lane < min<Index>(lanes, count - i); ++lane) out[i + lane] = best_rows[lane];
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(NormalizedCutKernels, normalized_cut_kernels,
                      .convert_products_to_distances = convert_products_to_distances,
                      .convert_distances_to_affinities = convert_distances_to_affinities,
                      .compute_gram = compute_gram, .find_column_argmax = find_column_argmax);

}  // namespace popout::detail
