// The vector kernels of convolutional layers, each defined in the *.simd.cpp file of its name.
//
// Channels are stored in groups of one vector's lane count. The last group is padded with zeros.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/array_kernels.hpp"

namespace popout::detail::nn {

using Half = std::uint16_t;  // the bits of a float16

// A view of activations, laid out as [channel group][row][column][lane].
struct Tensor {
  int channel_count, height, width;
  float* data = nullptr;
  std::ptrdiff_t group_stride = 0;  // in floats
  // Row y is stored at index (y − first_row) & row_mask, so the storage may be a band of rows, or a
  // ring buffer of the most recent rows.
  int first_row = 0, row_mask = ~0;
};

// The output rows [begin, end) that a kernel writes. They must not wrap around a ring buffer.
struct RowRange {
  int begin, end;
};

// The channels of a wide layer that are processed together: whole tiles, at every vector width.
constexpr int slice_channel_count = 48;

enum class Activation { none, relu, hardswish };

// For each group of output channels: one vector of `bias`, and `depth` vectors of `weights`.
struct Convolution {
  const float *bias, *weights;
  int depth;
  Activation activation;
};

// Row-major weights, used in place in the weights file. A pass reads each weight once, so the layer
// is bound by memory bandwidth, which float16 halves.
struct FullyConnected {
  const Half *weights, *bias;
  int input_count, output_count;  // multiples of 4
};

struct SqueezeExcite {
  FullyConnected squeeze, excite;
};

// Converts a row_count × depth matrix to `depth` vectors for each group of rows.
using PackWeightsKernel = void (*)(const Half* rows, int row_count, int depth, float* output);
POPOUT_DECLARE_KERNELS(PackWeightsKernel, pack_weights)

// A 3×3 convolution at stride 2 of three packed `planes`, minus 0.5. `output` must have a multiple
// of 16 channels and at least 16 columns.
using StemKernel = void (*)(const Convolution& layer, const float* const* planes,
                            const Tensor& output, RowRange rows);
POPOUT_DECLARE_KERNELS(StemKernel, convolve_stem)

// A 1×1 convolution. `addend` is added before the activation; it may be null, or alias `output`.
using PointwiseKernel = void (*)(const Convolution& layer, const Tensor& input,
                                 const Tensor* addend, const Tensor& output, RowRange rows);
POPOUT_DECLARE_KERNELS(PointwiseKernel, convolve_pointwise)

// A 3×3 or 5×5 depthwise convolution, at stride 1 or 2. Adds the outputs of row y and channel c to
// entry (y, c) of `row_sums`, unless that is null. `input` may be a ring buffer, and `output` a
// band.
using DepthwiseKernel = void (*)(const Convolution& layer, const Tensor& input,
                                 const Tensor& output, RowRange rows, Strided<float> row_sums);
POPOUT_DECLARE_KERNELS(DepthwiseKernel, convolve_depthwise)

struct SqueezeExciteKernels {
  // Replaces each channel's mean in `values`, which is padded with zeros to whole groups, by its
  // gate. Overwrites as many floats of `scratch`.
  void (*compute_gates)(const SqueezeExcite& layer, float* values, float* scratch);
  void (*scale_channels)(const float* gates, const Tensor& features, RowRange rows);
};
POPOUT_DECLARE_KERNELS(SqueezeExciteKernels, squeeze_excite_kernels)

// Bilinear upsampling by 2, with half-pixel centers.
using UpsampleKernel = void (*)(const Tensor& input, const Tensor& output, RowRange rows);
POPOUT_DECLARE_KERNELS(UpsampleKernel, upsample_2x)

// A 3×3 convolution to four channels, and a pixel shuffle of those into the packed plane `output`,
// for `rows` of `input`. Four outputs would not fill a vector, so the weights are packed as four
// depthwise layers. `input` must have a multiple of 16 channels and of 8 columns.
using SubpixelKernel = void (*)(const Convolution& layer, const Tensor& input, float* output,
                                RowRange rows);
POPOUT_DECLARE_KERNELS(SubpixelKernel, convolve_subpixel)

}  // namespace popout::detail::nn
