// Runs a kernel's test on every instruction set of this processor.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "popout/image.hpp"
#include "popout/runtime.hpp"
#include "runtime/dispatch.hpp"

// The table that POPOUT_DECLARE_KERNELS declares as `name`, for a KernelTarget.
#ifdef __x86_64__
#define GET_KERNELS(name, target) \
  ((target).lanes == 16 ? name##_avx512 : (target).lanes == 8 ? name##_avx2 : name##_baseline)
#else
#define GET_KERNELS(name, target) name##_baseline
#endif

namespace popout::testing {

struct KernelTarget {
  detail::Isa isa;
  int lanes;

  int count_groups(int count) const { return (count + lanes - 1) / lanes; }
};

template <class Test>
void for_each_target(Test test) {
  using enum detail::Isa;
  for (const std::string& name : instruction_sets()) {
    INFO("instruction set: ", name);
    test(name == "avx512" ? KernelTarget{avx512, 16}
         : name == "avx2" ? KernelTarget{avx2, 8}
                          : KernelTarget{baseline, 4});
  }
}

// An aligned row of values that are uniform in [-magnitude, magnitude].
inline Map make_random_floats(int count, unsigned seed, float magnitude = 1) {
  std::mt19937 generator(seed);
  Map values({1, count});
  for (float& value : values) value = magnitude * (static_cast<float>(generator()) * 0x1p-31f - 1);
  return values;
}

// The largest absolute difference among those added; NaN if any was NaN.
struct MaxError {
  void add(double actual, double expected) {
    const double error = std::abs(actual - expected);
    if (std::isnan(error) || error > value) value = error;
  }

  double value = 0;
};

}  // namespace popout::testing
