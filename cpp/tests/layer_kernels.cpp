// Each convolutional kernel against scalar loops, on every instruction set.
#include "inference/layer_kernels.hpp"

#include <algorithm>

#include "kernel_targets.hpp"

using namespace popout;
using namespace popout::detail::nn;
using namespace popout::testing;

namespace {

constexpr double tolerance = 1e-4;

// A tensor of random values, with zeros in the padding channels.
struct TestTensor : Tensor {
  TestTensor(KernelTarget target, int channels, Size size, unsigned seed)
      : Tensor{channels, size.height, size.width}, lanes(target.lanes) {
    group_stride = size.pixels() * lanes;
    values =
        make_random_floats(static_cast<int>(target.count_groups(channels) * group_stride), seed);
    data = values.data();
    for (int c = channels; c % lanes; ++c) {
      for (int i = 0; i < height * width; ++i) at(c, 0, i) = 0;
    }
  }

  float& at(int c, int y, int x) const {
    return data[c / lanes * group_stride + (y * width + x) * lanes + c % lanes];
  }
  float get_zero_padded(int c, int y, int x) const {
    return 0 <= y && y < height && 0 <= x && x < width ? at(c, y, x) : 0;
  }

  // The largest difference from compute_expected(channel, y, x).
  template <class ComputeExpected>
  double measure_error(ComputeExpected compute_expected) const {
    MaxError error;
    for (int c = 0; c < channel_count; ++c) {
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) error.add(at(c, y, x), compute_expected(c, y, x));
      }
    }
    return error.value;
  }

  int lanes;
  Map values;
};

// Random weights in the packed order.
struct TestConvolution : Convolution {
  TestConvolution(KernelTarget target, int row_count, int row_depth, Activation function)
      : lanes(target.lanes),
        packed_bias(make_random_floats(target.count_groups(row_count) * lanes, 11)),
        packed_weights(make_random_floats(packed_bias.width() * row_depth, 12)) {
    bias = packed_bias.data();
    weights = packed_weights.data();
    depth = row_depth;
    activation = function;
  }

  double get_weight(int row, int k) const {
    return weights[(row / lanes * depth + k) * lanes + row % lanes];
  }
  double activate(double x) const {
    if (activation == Activation::hardswish) return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
    return activation == Activation::relu ? std::max(x, 0.0) : x;
  }

  int lanes;
  Map packed_bias, packed_weights;
};

// Values of either sign below 1, subnormal ones included, followed by zeros that kernels may read.
std::vector<Half> make_random_halves(int count, unsigned seed) {
  std::mt19937 generator(seed);
  std::vector<Half> halves(count + 32);
  for (int i = 0; i < count; ++i) {
    const unsigned exponent = i % 7 ? 11 + generator() % 4 : 0;
    halves[i] = static_cast<Half>((generator() & 0x83ff) | exponent << 10);
  }
  return halves;
}

double decode_half(Half bits) {
  const int exponent = bits >> 10 & 31, mantissa = bits & 1023;
  const double magnitude = std::ldexp(mantissa + (exponent ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

}  // namespace

TEST_CASE("pack_weights transposes groups of rows and pads them with zeros") {
  for_each_target([](KernelTarget target) {
    for (const auto [row_count, depth] : {Size{1, 1}, {5, 27}, {16, 16}, {40, 9}}) {
      const std::vector<Half> rows = make_random_halves(row_count * depth, 1);
      TestConvolution layer(target, row_count, depth, Activation::none);
      GET_KERNELS(pack_weights, target)(rows.data(), row_count, depth, layer.packed_weights.data());
      MaxError error;
      for (int i = 0; i < layer.packed_weights.width(); ++i) {
        error.add(layer.get_weight(i / depth, i % depth),
                  i < row_count * depth ? decode_half(rows[i]) : 0);
      }
      CHECK(error.value == 0);
    }
  });
}

TEST_CASE("convolve_stem matches a zero-padded convolution of the centered image") {
  for_each_target([](KernelTarget target) {
    for (const int width : {16, 23}) {
      const Map rgb = make_random_floats(3 * 6 * 2 * width, 1);
      const float* planes[] = {rgb.data(), rgb.data() + 12 * width, rgb.data() + 24 * width};
      const TestConvolution layer(target, 16, 27, Activation::hardswish);
      const TestTensor output(target, 16, {3, width}, 2);
      GET_KERNELS(convolve_stem, target)(layer, planes, output, {0, 3});
      const auto compute_expected = [&](int c, int y, int x) {
        double sum = layer.bias[c];
        for (int k = 0; k < 27; ++k) {
          const int v = 2 * y + k / 3 % 3 - 1, u = 2 * x + k % 3 - 1;
          if (v >= 0 && u >= 0)
            sum += layer.get_weight(c, k) * (planes[k / 9][v * 2 * width + u] - 0.5);
        }
        return layer.activate(sum);
      };
      CHECK(output.measure_error(compute_expected) < tolerance);
    }
  });
}

TEST_CASE("convolve_pointwise matches a matrix product at every tile size") {
  for_each_target([](KernelTarget target) {
    for (int width = 1; width <= 13; ++width) {
      CAPTURE(width);
      const int input_count = 3 * width, output_count = 70 - 5 * width;
      const TestConvolution layer(target, output_count, input_count, Activation(width % 3));
      const TestTensor input(target, input_count, {3, width}, 1);
      const TestTensor addend(target, output_count, {3, width}, 2),
          output(target, output_count, {3, width}, 3);
      for (const RowRange rows : {RowRange{0, 1}, {1, 3}}) {
        GET_KERNELS(convolve_pointwise, target)(layer, input, width % 2 ? &addend : nullptr, output,
                                                rows);
      }
      const auto compute_expected = [&](int c, int y, int x) {
        double sum = layer.bias[c] + (width % 2 ? addend.at(c, y, x) : 0);
        for (int k = 0; k < input_count; ++k) sum += layer.get_weight(c, k) * input.at(k, y, x);
        return layer.activate(sum);
      };
      CHECK(output.measure_error(compute_expected) < tolerance);
    }
  });
}

TEST_CASE("convolve_depthwise matches a zero-padded convolution and sums each row") {
  for_each_target([](KernelTarget target) {
    for (int variant = 0; variant < 4; ++variant) {
      const int size = variant < 2 ? 3 : 5, stride = 1 + variant % 2;
      for (const int width : {1, 2, 3, 7, 8, 9, 16, 17, 35}) {
        INFO("kernel size ", size, ", stride ", stride, ", width ", width);
        const TestConvolution layer(target, 20, size * size, Activation(width % 3));
        const TestTensor input(target, 20, {3 * stride, width * stride}, 1);
        const TestTensor output(target, 20, {3, width}, 2);
        Map sums({3, 32}, 0);
        GET_KERNELS(convolve_depthwise, target)(layer, input, output, {0, 3}, {sums.data(), 32});
        double expected_sums[3][20] = {};
        const auto compute_expected = [&](int c, int y, int x) {
          double sum = layer.bias[c];
          for (int k = 0; k < size * size; ++k) {
            sum +=
                layer.get_weight(c, k) * input.get_zero_padded(c, y * stride + k / size - size / 2,
                                                               x * stride + k % size - size / 2);
          }
          expected_sums[y][c] += layer.activate(sum);
          return layer.activate(sum);
        };
        CHECK(output.measure_error(compute_expected) < tolerance);
        MaxError sum_error;
        for (int i = 0; i < 3 * 20; ++i)
          sum_error.add(sums(i / 20, i % 20), expected_sums[i / 20][i % 20]);
        CHECK(sum_error.value < 10 * tolerance);
      }
    }
  });
}

TEST_CASE("squeeze-and-excitation gates each channel by two fully connected layers") {
  for_each_target([](KernelTarget target) {
    constexpr int channel_count = 44, squeezed_count = 12;
    const std::vector<Half> halves = make_random_halves(3 * channel_count * squeezed_count, 1);
    const Half* excite_weights = halves.data() + channel_count * squeezed_count;
    const Half* biases = excite_weights + channel_count * squeezed_count;
    const SqueezeExcite layer{
        {halves.data(), biases, channel_count, squeezed_count},
        {excite_weights, biases + squeezed_count, squeezed_count, channel_count}};
    const auto apply = [](const FullyConnected& fc, const std::vector<double>& input, int row) {
      double sum = decode_half(fc.bias[row]);
      for (int k = 0; k < fc.input_count; ++k)
        sum += decode_half(fc.weights[row * fc.input_count + k]) * input[k];
      return sum;
    };
    const TestTensor input(target, channel_count, {2, 3}, 2),
        features(target, channel_count, {2, 3}, 2);
    const Map random_means = make_random_floats(channel_count, 3);
    Map values({1, 48}, 0), scratch({1, 48});
    std::ranges::copy(random_means, values.begin());
    std::vector<double> means(random_means.begin(), random_means.end()), squeezed(squeezed_count);
    for (int i = 0; i < squeezed_count; ++i)
      squeezed[i] = std::max(apply(layer.squeeze, means, i), 0.0);
    const SqueezeExciteKernels& kernels = GET_KERNELS(squeeze_excite_kernels, target);
    kernels.compute_gates(layer, values.data(), scratch.data());
    for (const int y : {0, 1}) kernels.scale_channels(values.data(), features, {y, y + 1});
    const auto compute_expected = [&](int c, int y, int x) {
      return input.at(c, y, x) * std::clamp(apply(layer.excite, squeezed, c) / 6 + 0.5, 0.0, 1.0);
    };
    CHECK(features.measure_error(compute_expected) < tolerance);
  });
}

TEST_CASE("upsample_2x interpolates bilinearly and clamps at the edges") {
  for_each_target([](KernelTarget target) {
    for (const Size size : {Size{1, 1}, {3, 5}}) {
      const TestTensor input(target, 20, size, 1),
          output(target, 20, {2 * size.height, 2 * size.width}, 2);
      GET_KERNELS(upsample_2x, target)(input, output, {0, output.height});
      const auto compute_expected = [&](int c, int y, int x) {
        const int v = std::clamp(y / 2 + y % 2 * 2 - 1, 0, size.height - 1);
        const int u = std::clamp(x / 2 + x % 2 * 2 - 1, 0, size.width - 1);
        return (9 * input.at(c, y / 2, x / 2) + 3 * input.at(c, v, x / 2) +
                3 * input.at(c, y / 2, u) + input.at(c, v, u)) /
               16;
      };
      CHECK(output.measure_error(compute_expected) < tolerance);
    }
  });
}

TEST_CASE("convolve_subpixel matches a convolution and a pixel shuffle") {
  for_each_target([](KernelTarget target) {
    for (const int width : {8, 24}) {
      const TestConvolution layer(target, 4 * 16, 9, Activation::none);
      const TestTensor input(target, 16, {3, width}, 1);
      Map output({6, 2 * width}, NAN);
      for (const RowRange rows : {RowRange{0, 1}, {1, 3}}) {
        GET_KERNELS(convolve_subpixel, target)(layer, input, output.data(), rows);
      }
      MaxError error;
      for (int y = 0; y < output.height(); ++y) {
        for (int x = 0; x < output.width(); ++x) {
          const int channel = y % 2 * 2 + x % 2;
          double sum = layer.bias[channel];
          for (int k = 0; k < 16 * 9; ++k) {
            sum += layer.get_weight(16 * channel + k / 9, k % 9) *
                   input.get_zero_padded(k / 9, y / 2 + k / 3 % 3 - 1, x / 2 + k % 3 - 1);
          }
          error.add(output(y, x), sum);
        }
      }
      CHECK(error.value < tolerance);
    }
  });
}
