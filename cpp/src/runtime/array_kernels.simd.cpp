#include "runtime/array_kernels.hpp"

#include "runtime/simd.hpp"
#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

// Summing short chunks in float and their totals in double keeps the error near one rounding.
double sum_values(const float* values, Index count) {
  constexpr int chunk_size = 16 * lanes;
  double total = 0;
  Index i = 0;
  for (; i + chunk_size <= count; i += chunk_size) {
    Vec partial_sums[4] = {};
    POPOUT_UNROLL for (int k = 0; k < 16; ++k) partial_sums[k % 4] += load(values + i + k * lanes);
    total += sum((partial_sums[0] + partial_sums[1]) + (partial_sums[2] + partial_sums[3]));
  }
  Vec tail_sum{};
  for_each_vector(count - i, [&](Index j, Index remaining_count) {
    tail_sum += load(values + i + j, remaining_count);
  });
  return total + sum(tail_sum);
}

MinMax<float> min_max(const float* values, Index count) {
  Vec min_value = splat(values[0]), max_value = min_value;
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Vec v = load(values + i, remaining_count, values[0]);
    min_value = min(v, min_value);
    max_value = max(v, max_value);
  });
  return {reduce_min(min_value), reduce_max(max_value)};
}

Index argmax(const float* values, Index count) {
  constexpr Index chunk_size = 256;
  float best = values[0];
  Index start = 0;
  for (Index i = 0; i < count; i += chunk_size) {
    const float max_value = min_max(values + i, min(chunk_size, count - i)).max_value;
    if (max_value > best) {
      best = max_value;
      start = i;
    }
  }
  while (values[start] < best) ++start;
  return start;
}

void affine(const float* in, float shift, float scale, float upper_bound, float* out, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(out + i, min((load(in + i, remaining_count) + shift) * scale, splat(upper_bound)),
          remaining_count);
  });
}

void multiply(const float* a, const float* b, float scale, float* out, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(out + i, load(a + i, remaining_count) * load(b + i, remaining_count) * scale,
          remaining_count);
  });
}

void add(const float* in, float scale, float* total, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(total + i, load(total + i, remaining_count) + load(in + i, remaining_count) * scale,
          remaining_count);
  });
}

void add_product(const float* a, const float* b, float scale, float* total, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(total + i,
          load(total + i, remaining_count) +
              load(a + i, remaining_count) * load(b + i, remaining_count) * scale,
          remaining_count);
  });
}

void exponential(const float* in, float scale, float* out, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(out + i, exp(load(in + i, remaining_count) * scale), remaining_count);
  });
}

void transpose_matrix(Strided<const float> in, Index rows, Index columns, Strided<float> out) {
  for_each_vector(rows, [=](Index y, Index height) {
    for_each_vector(columns, [=](Index x, Index width) {
      Vec block[lanes];
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
        block[i] = i < height ? load(in.data + (y + i) * in.stride + x, width) : Vec{};
      }
      transpose(block);
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) {
        if (i < width) store(out.data + (x + i) * out.stride + y, block[i], height);
      }
    });
  });
}

void product(Strided<const float> a, Index a_step, Strided<const float> b, Strided<float> out,
             int rows, int depth, Index columns) {
  const Index vector_count = (columns + lanes - 1) / lanes;
  vector_product({a.data, a.stride, a_step}, {b.data, b.stride, lanes},
                 {out.data, out.stride, lanes}, rows, depth, vector_count,
                 columns - (vector_count - 1) * lanes);
}

}  // namespace

POPOUT_DEFINE_KERNELS(ArrayKernels, array_kernels, .lanes = lanes, .sum = sum_values,
                      .min_max = min_max, .argmax = argmax, .affine = affine, .multiply = multiply,
                      .add = add, .add_product = add_product, .exponential = exponential,
                      .transpose = transpose_matrix, .product = product);

}  // namespace popout::detail
