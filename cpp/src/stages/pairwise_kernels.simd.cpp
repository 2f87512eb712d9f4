#include "stages/pairwise_kernels.hpp"

#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

constexpr int height = pairwise_block_height, vector_count = 2, width = vector_count * lanes;
using Block = Vec[height][vector_count];

// Adds the squared distances between the samples from `top` and those from `left` to `distances`.
POPOUT_INLINE void accumulate_distances(SampleColumns samples, int top, int left,
                                        Block& distances) {
  const float* row = samples.values.data;
  for (int d = 0; d < samples.dimension; ++d, row += samples.values.stride) {
    Vec others[vector_count];
    POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
      others[j] = load(row + left + j * lanes);
      keep_in_register(others[j]);
    }
    POPOUT_UNROLL for (int i = 0; i < height; ++i) {
      POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
        const Vec difference = others[j] - row[top + i];
        distances[i][j] += difference * difference;
      }
    }
  }
}

POPOUT_INLINE Vec compute_weight(Vec distance, float scale) {
  const Vec exponent = distance * -scale;
  return exponent > min_weight_exponent ? exp(exponent) : Vec{};
}

void accumulate_local_contrast(SampleColumns features, SampleColumns positions, float scale,
                               int first, int end, float* weight_sums, float* contrast_sums) {
  Vec row_weights[height] = {}, row_contrasts[height] = {};
  for (int left = first / width * width; left < end; left += width) {
    Block weights = {}, distances = {};
    accumulate_distances(positions, first, left, weights);
    POPOUT_UNROLL for (int i = 0; i < height; ++i) {
      POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
        weights[i][j] = compute_weight(weights[i][j], scale);
      }
    }
    if (left < first + height || left + width > end) {
      POPOUT_UNROLL for (int i = 0; i < height; ++i) {
        POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
          const Ints index = lane_index + (left + j * lanes);
          weights[i][j] = ((index > first + i) & (index < end)) ? weights[i][j] : Vec{};
        }
      }
    }
    accumulate_distances(features, first, left, distances);
    POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
      const int index = left + j * lanes;
      Vec column_weight{}, column_contrast{};
      POPOUT_UNROLL for (int i = 0; i < height; ++i) {
        row_weights[i] += weights[i][j];
        column_weight += weights[i][j];
        row_contrasts[i] += weights[i][j] * distances[i][j];
        column_contrast += weights[i][j] * distances[i][j];
      }
      store(weight_sums + index, load(weight_sums + index) + column_weight);
      store(contrast_sums + index, load(contrast_sums + index) + column_contrast);
    }
  }
  POPOUT_UNROLL for (int i = 0; i < height; ++i) {
    weight_sums[first + i] += sum(row_weights[i]);
    contrast_sums[first + i] += sum(row_contrasts[i]);
  }
}

void compute_affinities(SampleColumns features, float scale, int first, int count,
                        Strided<float> rows) {
  for (int left = 0; left < count; left += width) {
    Block distances = {};
    accumulate_distances(features, first, left, distances);
    POPOUT_UNROLL for (int i = 0; i < height; ++i) {
      POPOUT_UNROLL for (int j = 0; j < vector_count; ++j) {
        store(rows.data + i * rows.stride + left + j * lanes,
              compute_weight(distances[i][j], scale));
      }
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(PairwiseKernels, pairwise_kernels,
                      .accumulate_local_contrast = accumulate_local_contrast,
                      .compute_affinities = compute_affinities);

}  // namespace popout::detail
