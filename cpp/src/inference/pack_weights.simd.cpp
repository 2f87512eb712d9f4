#include "inference/simd_layers.hpp"

namespace popout::detail::nn {
namespace {

void pack_rows(const Half* rows, int row_count, int depth, float* output) {
  for (int first_row = 0; first_row < row_count; first_row += lanes) {
    for (int k = 0; k < depth; k += lanes) {
      Vec block[lanes] = {};
      for (int i = 0; i < min(lanes, row_count - first_row); ++i) {
        const int offset = (first_row + i) * depth + k;
        block[i] = load_halves(rows + offset, row_count * depth - offset);
      }
      transpose(block);
      for (int i = 0; i < min(lanes, depth - k); ++i) {
        store(output + first_row * depth + (k + i) * lanes, block[i]);
      }
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(PackWeightsKernel, pack_weights, pack_rows);

}  // namespace popout::detail::nn
