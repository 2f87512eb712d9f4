// Each transformer kernel against scalar loops, on every instruction set, with and without VNNI.
#include "inference/transformer_kernels.hpp"

#include <algorithm>
#include <cstring>

#include "kernel_targets.hpp"

using namespace popout;
using namespace popout::detail::nn;
using namespace popout::testing;

namespace {

// Random token groups.
struct TestTokens {
  TestTokens(KernelTarget target, int group_count, int channels, unsigned seed, float magnitude = 1)
      : lanes(target.lanes),
        channel_count(channels),
        values(make_random_floats(group_count * channels * lanes, seed, magnitude)) {}

  float& at(int token, int c) {
    return values[(token / lanes * channel_count + c) * lanes + token % lanes];
  }
  float* get_group(int group) { return values.data() + group * channel_count * lanes; }

  int lanes, channel_count;
  Map values;
};

struct QuantizedTokens : TestTokens {
  QuantizedTokens(KernelTarget target, int group_count, int channels)
      : TestTokens(target, group_count, quantized_header_vector_count + channels / 4, 7) {}

  float& scale(int token) { return at(token, 0); }
  float& offset(int token) { return at(token, 1); }
  unsigned char& byte(int token, int c) {
    return reinterpret_cast<unsigned char*>(
        &at(token, quantized_header_vector_count + c / 4))[c % 4];
  }
};

// In each set of 16 weights (see `Linear`), the positive ones sum to exactly 128 and the negative
// ones to −128.
std::vector<std::int8_t> make_limit_weights(int count, std::mt19937& generator) {
  std::vector<std::int8_t> weights(count);
  for (int set = 0; set < count / 16; ++set) {
    int values[16] = {1, 1};
    for (int i = 0; i < 126; ++i) ++values[generator() % (set % 3 ? 8 : 1)];
    for (int i = 0; i < 128; ++i) --values[8 + generator() % (set % 3 ? 8 : 1)];
    std::shuffle(values, values + 16, generator);
    for (int i = 0; i < 16; ++i) {
      weights[set / 2 * 32 + set % 2 * 2 + i / 2 * 4 + i % 2] = static_cast<std::int8_t>(values[i]);
    }
  }
  return weights;
}

}  // namespace

TEST_CASE("apply_layer_norm normalizes each token, with and without an affine transform") {
  for_each_target([](KernelTarget target) {
    constexpr int channel_count = 36;
    const Map weight = make_random_floats(channel_count, 1),
              bias = make_random_floats(channel_count, 2);
    TestTokens input(target, 1, channel_count, 3, 5), output(target, 1, channel_count, 4);
    for (int c = 0; c < channel_count; ++c) {
      input.at(0, c) = 0;
      input.at(1, c) += 100;
    }
    for (const LayerNorm layer : {LayerNorm{}, LayerNorm{weight.data(), bias.data()}}) {
      GET_KERNELS(token_kernels, target)
          .apply_layer_norm(layer, input.get_group(0), channel_count, output.get_group(0));
      MaxError error;
      for (int token = 0; token < target.lanes; ++token) {
        double mean = 0, variance = 0;
        for (int c = 0; c < channel_count; ++c) mean += 1.0 * input.at(token, c) / channel_count;
        for (int c = 0; c < channel_count; ++c)
          variance += std::pow(input.at(token, c) - mean, 2) / channel_count;
        for (int c = 0; c < channel_count; ++c) {
          const double normalized = (input.at(token, c) - mean) / std::sqrt(variance + 1e-6);
          error.add(output.at(token, c),
                    layer.weight ? normalized * weight[c] + bias[c] : normalized);
        }
      }
      CHECK(error.value < 2e-5);
    }
  });
}

TEST_CASE("apply_gelu is within 2e-4 of the erf form") {
  for_each_target([](KernelTarget target) {
    for (const float magnitude : {6.f, 1000.f}) {
      TestTokens input(target, 1, 500, 1, magnitude), output(target, 1, 500, 1, magnitude);
      GET_KERNELS(token_kernels, target).apply_gelu(output.get_group(0), 500);
      MaxError error;
      for (std::size_t i = 0; i < input.values.count(); ++i) {
        const double x = input.values[i];
        error.add(output.values[i], x * std::erfc(-x / std::sqrt(2.0)) / 2);
      }
      CHECK(error.value < 2e-4);
    }
  });
}

TEST_CASE("quantize rounds each token to the nearest of 256 levels over its range") {
  for_each_target([](KernelTarget target) {
    constexpr int channel_count = 100;
    TestTokens input(target, 1, channel_count, 1, 3);
    for (int c = 0; c < channel_count; ++c) input.at(0, c) = 2;
    input.at(1, channel_count - 1) = 500;
    QuantizedTokens output(target, 1, channel_count);
    GET_KERNELS(token_kernels, target)
        .quantize(input.get_group(0), channel_count, output.get_group(0));
    for (int token = 0; token < target.lanes; ++token) {
      MaxError error;
      int min_level = 255, max_level = 0;
      for (int c = 0; c < channel_count; ++c) {
        const int level = output.byte(token, c);
        error.add(1.0 * level * output.scale(token) + output.offset(token), input.at(token, c));
        min_level = std::min(min_level, level);
        max_level = std::max(max_level, level);
      }
      CHECK(error.value <= 0.501 * output.scale(token));
      CHECK(min_level == 0);
      CHECK(max_level == (token ? 255 : 0));
    }
  });
}

TEST_CASE("linear kernels are exact with weights at the accumulator limit") {
  for_each_target([](KernelTarget target) {
    const LinearKernels& kernels = GET_KERNELS(linear_kernels, target);
    std::mt19937 generator(1);
    for (const auto [output_count, input_count] : {Size{2, 32}, {12, 64}, {34, 96}, {24, 384}}) {
      std::vector<std::int8_t> weights = make_limit_weights(output_count * input_count, generator);
      Map weight_sums({1, output_count}, 0);
      for (int i = 0; i < output_count * input_count; ++i) {
        if (i / input_count % 2 && weights[i] < 0)
          weights[i] /= 2;  // so that the row's sum is not 0
        weight_sums[i / input_count] += weights[i];
      }
      const Map scales = make_random_floats(output_count, 2),
                bias = make_random_floats(output_count, 3, 100);
      const Linear layer{weights.data(),     scales.data(), bias.data(),
                         weight_sums.data(), input_count,   output_count};
      QuantizedTokens input(target, 2, input_count);
      for (int token = 0; token < 2 * target.lanes; ++token) {
        for (int k = 0; k < input_count; ++k) {
          // Tokens 0 and 1 drive row 0's int16 sums to their two extremes.
          const bool is_extreme = token == 0 ? weights[k] > 0 : weights[k] < 0;
          input.byte(token, k) =
              static_cast<unsigned char>(token < 2 ? 255 * is_extreme : generator());
        }
      }
      for (const int group_count : {1, 2}) {
        for (const bool accumulate : {false, true}) {
          TestTokens initial(target, 2, output_count, 4, 100),
              output(target, 2, output_count, 4, 100);
          kernels.apply(layer, input.get_group(0), group_count, output.get_group(0), accumulate);
          MaxError error;  // in units of 1e-6 of the magnitude of the terms
          for (int token = 0; token < 2 * target.lanes; ++token) {
            const bool is_written = token < group_count * target.lanes;
            for (int row = 0; row < output_count; ++row) {
              int product = 0;
              for (int k = 0; k < input_count; ++k)
                product += weights[row * input_count + k] * input.byte(token, k);
              double expected = is_written && !accumulate ? 0 : initial.at(token, row);
              if (is_written) {
                expected += scales[row] * (1.0 * product * input.scale(token) +
                                           1.0 * weight_sums[row] * input.offset(token)) +
                            bias[row];
              }
              const double unit = 1e-6 * (std::abs(product) + 128 * weight_sums[row] + 200);
              error.add(output.at(token, row) / unit, expected / unit);
            }
          }
          CHECK(error.value < 1);
          if (!has_vnni(target.isa)) continue;
          kernels.apply_vnni(layer, input.get_group(0), group_count, initial.get_group(0),
                             accumulate);
          CHECK(std::ranges::equal(initial.values, output.values));
        }
      }
    }
  });
}

TEST_CASE("quantize_qkv and attend match softmax attention, and ignore padding tokens") {
  for_each_target([](KernelTarget target) {
    constexpr int head_count = 2, channel_count = head_count * head_size;
    const SelfAttentionKernels& kernels = GET_KERNELS(self_attention_kernels, target);
    for (const int token_count : {1, 16, 37}) {
      CAPTURE(token_count);
      const int group_count = target.count_groups(token_count),
                padded_count = group_count * target.lanes;
      TestTokens qkv(target, group_count, 3 * channel_count, 1, 3);
      // Equal magnitudes in every channel give the largest integer products.
      for (int c = 0; c < 3 * channel_count; ++c) qkv.at(0, c) = c < 2 * channel_count ? 2 : -3;
      Raster<std::int16_t> integers({3, padded_count * channel_count});
      Map scales({3, padded_count * head_count}), scratch({2, padded_count * target.lanes}, NAN);
      const AttentionInputs inputs{head_count,
                                   token_count,
                                   {integers.row(0), scales.row(0)},
                                   {integers.row(1), scales.row(1)},
                                   {integers.row(2), scales.row(2)}};
      for (int g = 0; g < group_count; ++g) kernels.quantize_qkv(qkv.get_group(g), g, inputs);
      const auto run = [&](AttendKernel attend) {
        TestTokens output(target, group_count, channel_count, 2);
        for (int g = 0; g < group_count; g += 2) {
          attend(inputs, g, std::min(2, group_count - g), scratch.data(), output.get_group(g));
        }
        return output;
      };
      TestTokens output = run(kernels.attend);
      MaxError error;
      for (int query = 0; query < token_count; ++query) {
        for (int first = 0; first < channel_count; first += head_size) {
          double weight_sum = 0, sums[head_size] = {};
          for (int key = 0; key < token_count; ++key) {
            double score = 0;
            for (int c = first; c < first + head_size; ++c)
              score += qkv.at(query, c) * qkv.at(key, channel_count + c);
            const double weight = std::exp(score / 8);
            weight_sum += weight;
            for (int c = 0; c < head_size; ++c)
              sums[c] += weight * qkv.at(key, 2 * channel_count + first + c);
          }
          for (int c = 0; c < head_size; ++c)
            error.add(output.at(query, first + c), sums[c] / weight_sum);
        }
      }
      CHECK(error.value < 3e-3);  // a tenth of a uint8 level of the output's range
      if (has_vnni(target.isa))
        CHECK(std::ranges::equal(run(kernels.attend_vnni).values, output.values));
    }
  });
}
