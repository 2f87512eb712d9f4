// Vector kernels for float arrays. Unless noted, none accesses memory past `count`. The output of
// an elementwise kernel may equal an input.
#pragma once

#include <cstddef>

#include "runtime/dispatch.hpp"
#include "runtime/min_max.hpp"

namespace popout::detail {

// A matrix whose rows are `stride` floats apart.
template <class T>
struct Strided {
  T* data;
  std::ptrdiff_t stride;
};

struct ArrayKernels {
  using Count = std::ptrdiff_t;
  int lanes;
  double (*sum)(const float* values, Count count);
  MinMax<float> (*min_max)(const float* values, Count count);
  // Returns the index of the first maximum.
  Count (*argmax)(const float* values, Count count);
  // out = min((in + shift) × scale, upper_bound)
  void (*affine)(const float* in, float shift, float scale, float upper_bound, float* out,
                 Count count);
  // out = a × b × scale
  void (*multiply)(const float* a, const float* b, float scale, float* out, Count count);
  // total += in × scale
  void (*add)(const float* in, float scale, float* total, Count count);
  // total += a × b × scale
  void (*add_product)(const float* a, const float* b, float scale, float* total, Count count);
  // out = exp(in × scale)
  void (*exponential)(const float* in, float scale, float* out, Count count);
  void (*transpose)(Strided<const float> in, Count rows, Count columns, Strided<float> out);
  // out (rows × columns) = a (rows × depth) · b (depth × columns). The entries of a row of `a` are
  // `a_step` apart. Rows of `b` are read up to a whole vector past their end.
  void (*product)(Strided<const float> a, Count a_step, Strided<const float> b, Strided<float> out,
                  int rows, int depth, Count columns);
};

POPOUT_DECLARE_KERNELS(ArrayKernels, array_kernels)

}  // namespace popout::detail
