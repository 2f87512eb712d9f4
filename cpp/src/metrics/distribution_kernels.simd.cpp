#include "metrics/distribution_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

constexpr int double_lanes = lanes / 2;
using Doubles = double __attribute__((vector_size(8 * double_lanes)));
using Bits = std::uint64_t __attribute__((vector_size(8 * double_lanes)));

template <class T>
POPOUT_INLINE Doubles load_as_doubles(const T* source, Index count) {
  Doubles v{};
  POPOUT_UNROLL for (int lane = 0; lane < double_lanes; ++lane) {
    if (lane < count) v[lane] = source[lane];
  }
  return v;
}

// Loads `count` values from `index`; the remaining lanes are 0.
POPOUT_INLINE Doubles load(ScaledValues values, Index index, Index count) {
  Doubles v = values.is_double
                  ? load_as_doubles(static_cast<const double*>(values.data) + index, count)
                  : load_as_doubles(static_cast<const float*>(values.data) + index, count);
  v = (v + values.shift) * values.scale;
  for (Index lane = count; lane < double_lanes; ++lane) v[lane] = 0;
  return v;
}

template <class Step>
POPOUT_INLINE void for_each_vector_pair(ScaledValues a, ScaledValues b, Index count, Step step) {
  Index i = 0;
  for (; i + double_lanes <= count; i += double_lanes) {
    step(load(a, i, double_lanes), load(b, i, double_lanes));
  }
  step(load(a, i, count - i), load(b, i, count - i));
}

POPOUT_INLINE double sum(Doubles v) {
  double total = 0;
  for (int lane = 0; lane < double_lanes; ++lane) total += v[lane];
  return total;
}

// For positive, normal numbers; the error is below 1e-13.
POPOUT_INLINE Doubles log(Doubles x) {
  constexpr std::uint64_t sqrt_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
  constexpr std::uint64_t two_to_52 = 0x4330000000000000, mantissa_mask = 0x000fffffffffffff;
  const Bits shifted = Bits(x) + (one - sqrt_half);
  const Doubles exponent = Doubles(shifted >> 52 | two_to_52) - (0x1p52 + 1023);
  const Doubles mantissa = Doubles((shifted & mantissa_mask) + sqrt_half);
  const Doubles s = (mantissa - 1) / (mantissa + 1);
  Doubles series{};
  POPOUT_UNROLL for (int power = 15; power > 0; power -= 2) series = series * (s * s) + 2.0 / power;
  return exponent * 0.6931471805599453 + s * series;
}

MinMaxSum compute_min_max_sum(ScaledValues values, Index count) {
  Doubles min_value = load(values, 0, 1)[0] - Doubles{}, max_value = min_value, total{};
  Index i = 0;
  for (; i + double_lanes <= count; i += double_lanes) {
    const Doubles v = load(values, i, double_lanes);
    min_value = min(v, min_value);
    max_value = max(v, max_value);
    total += v;
  }
  MinMaxSum result{min_value[0], max_value[0], sum(total)};
  for (int lane = 1; lane < double_lanes; ++lane) {
    result = {min(min_value[lane], result.min_value), max(max_value[lane], result.max_value),
              result.sum};
  }
  for (; i < count; ++i) {
    const double value = load(values, i, 1)[0];
    result = {min(value, result.min_value), max(value, result.max_value), result.sum + value};
  }
  return result;
}

double sum_squares(ScaledValues values, Index count) {
  // Two accumulators hide the latency of the addition.
  const Index half = count / 2;
  ScaledValues second_half = values;
  second_half.data = static_cast<const char*>(values.data) + half * (values.is_double ? 8 : 4);
  Doubles first{}, second{};
  for_each_vector_pair(values, second_half, half, [&](Doubles x, Doubles y) {
    first += x * x;
    second += y * y;
  });
  const Doubles odd = load(values, 2 * half, count % 2);
  return sum(first + second + odd * odd);
}

ProductSums sum_products(ScaledValues a, ScaledValues b, Index count) {
  Doubles aa{}, ab{}, bb{};
  for_each_vector_pair(a, b, count, [&](Doubles x, Doubles y) {
    aa += x * x;
    ab += x * y;
    bb += y * y;
  });
  return {sum(aa), sum(ab), sum(bb)};
}

double sum_minima(ScaledValues a, ScaledValues b, Index count) {
  Doubles total{};
  for_each_vector_pair(a, b, count, [&](Doubles x, Doubles y) { total += min(x, y); });
  return sum(total);
}

double compute_kl_divergence(ScaledValues model, ScaledValues truth, double epsilon, Index count) {
  Doubles total{};
  for_each_vector_pair(model, truth, count, [&](Doubles p, Doubles q) {
    total += q * log(epsilon + q / (p + epsilon));
  });
  return sum(total);
}

}  // namespace

POPOUT_DEFINE_KERNELS(DistributionKernels, distribution_kernels,
                      .compute_min_max_sum = compute_min_max_sum, .sum_squares = sum_squares,
                      .sum_products = sum_products, .sum_minima = sum_minima,
                      .compute_kl_divergence = compute_kl_divergence);

}  // namespace popout::detail
