#include "inference/simd_layers.hpp"

namespace popout::detail::nn {
namespace {

constexpr int prefetch_distance = 4096;  // in weights; covers the latency of main memory

// output = activate(weights · input + bias). Weight rows are read in whole vectors: values
// past a row's end are multiplied by the zeros that pad `input`.
template <class Activate>
void apply_fully_connected(const FullyConnected& layer, const float* input, float* output,
                           Activate activate) {
  for (int first_row = 0; first_row < layer.output_count; first_row += lanes) {
    const int row_count = min(lanes, layer.output_count - first_row);
    Vec products[lanes] = {};
    for (int i = 0; i < row_count; i += 4) {
      const Half* rows = layer.weights + (first_row + i) * layer.input_count;
      Vec sums[4] = {};
      for (int k = 0; k < layer.input_count; k += lanes) {
        prefetch<4 * lanes>(rows + prefetch_distance + 4 * k);
        POPOUT_UNROLL for (int r = 0; r < 4; ++r) {
          sums[r] += load_halves(rows + r * layer.input_count + k) * load(input + k);
        }
      }
      POPOUT_UNROLL for (int r = 0; r < 4; ++r) products[i + r] = sums[r];
    }
    store(output + first_row,
          activate(sum_rows(products) + load_halves(layer.bias + first_row, row_count)));
  }
}

void compute_gates(const SqueezeExcite& layer, float* values, float* scratch) {
  apply_fully_connected(layer.squeeze, values, scratch, [](Vec v) { return relu(v); });
  apply_fully_connected(layer.excite, scratch, values, [](Vec v) { return hardsigmoid(v); });
}

void scale_channels(const float* gates, const Tensor& features, RowRange rows) {
  const Index pixel_count = (rows.end - rows.begin) * features.width;
  for (int group = 0; group < count_groups(features.channel_count); ++group) {
    const Vec gate = load(gates + group * lanes);
    float* values = get_row(features, group, rows.begin);
    for (Index i = 0; i < pixel_count; ++i) {
      store(values + i * lanes, gate * load(values + i * lanes));
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(SqueezeExciteKernels, squeeze_excite_kernels, .compute_gates = compute_gates,
                      .scale_channels = scale_channels);

}  // namespace popout::detail::nn
