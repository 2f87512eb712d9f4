#include "maps/scale_fusion_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

void blend_rows(const float* const* rows, const float* weights, int term_count, float* out,
                Index length) {
  constexpr int block_size = 4;
  Index x = 0;
  for (; x + block_size * lanes <= length; x += block_size * lanes) {
    Vec totals[block_size] = {};
    for (int i = 0; i < term_count; ++i) {
      POPOUT_UNROLL for (int j = 0; j < block_size; ++j) totals[j] +=
          weights[i] * load(rows[i] + x + j * lanes);
    }
    POPOUT_UNROLL for (int j = 0; j < block_size; ++j) store(out + x + j * lanes, totals[j]);
  }
  for_each_vector(length - x, [=](Index j, Index remaining_count) {
    Vec total{};
    for (int i = 0; i < term_count; ++i)
      total += weights[i] * load(rows[i] + x + j, remaining_count);
    store(out + x + j, total, remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(ScaleFusionKernels, scale_fusion_kernels, .blend_rows = blend_rows);

}  // namespace popout::detail
