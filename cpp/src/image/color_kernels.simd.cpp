#include "image/color_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

// The power curve is a least-squares polynomial, whose error moves L* by under 0.0005.
POPOUT_INLINE Vec srgb_to_linear(Vec v) {
  const Vec t = v - 0.5f, t2 = t * t;
  const Vec even =
      0.214040397f +
      t2 * (1.16752409f + t2 * (-0.0789053633f + t2 * (-0.00754580377f + t2 * -0.115362018f)));
  const Vec odd = 0.925580311f + t2 * (0.280756391f + t2 * (0.0380299785f + t2 * 0.0639725254f));
  return v > 0.04045f ? even + t * odd : v * (1 / 12.92f);
}

// The cube root is x·r², where r = x^(−1/3) starts from a third of the exponent's bits and is
// refined by series in its error, with no division.
POPOUT_INLINE Vec apply_lab_curve(Vec x) {
  Vec r = Vec(0x54a21d2a - to_int(to_float(Ints(x)) * (1 / 3.f)));
  Vec error = 1 - (x * r) * (r * r);
  r += (r * error) * (1 / 3.f + error * (2 / 9.f + error * (14 / 81.f)));
  const Vec root = x * (r * r);
  error = 1 - root * r;
  return x > 216 / 24389.f ? root + root * (2 / 3.f) * error : x * (841 / 108.f) + 4 / 29.f;
}

// Two short loops have more instruction-level parallelism than one long dependency chain.
void convert_to_lab(ChannelPointers<float> colors, Index count) {
  constexpr Index chunk_size = 32 * lanes;
  for (Index start = 0; start < count; start += chunk_size) {
    const Index length = min(chunk_size, count - start);
    float *r = colors.channel[0] + start, *g = colors.channel[1] + start,
          *b = colors.channel[2] + start;
    Vec xyz[3][chunk_size / lanes];
    for_each_vector(length, [&](Index i, Index remaining_count) {
      // Each row of the matrix sums to 1, and in this form grays stay exactly gray.
      const Vec green = srgb_to_linear(load(g + i, remaining_count));
      const Vec red = srgb_to_linear(load(r + i, remaining_count)) - green;
      const Vec blue = srgb_to_linear(load(b + i, remaining_count)) - green;
      xyz[0][i / lanes] = green + red * (0.4124564f / 0.95047f) + blue * (0.1804375f / 0.95047f);
      xyz[1][i / lanes] = green + red * 0.2126729f + blue * 0.0721750f;
      xyz[2][i / lanes] = green + red * (0.0193339f / 1.08883f) + blue * (0.9503041f / 1.08883f);
    });
    for_each_vector(length, [&](Index i, Index remaining_count) {
      const Vec x = apply_lab_curve(xyz[0][i / lanes]), y = apply_lab_curve(xyz[1][i / lanes]),
                z = apply_lab_curve(xyz[2][i / lanes]);
      store(r + i, 116 * y - 16, remaining_count);
      store(g + i, 500 * (x - y), remaining_count);
      store(b + i, 200 * (y - z), remaining_count);
    });
  }
}

ColorSums sum_moments(ChannelPointers<const float> colors, const float* origin, Index count) {
  constexpr Index chunk_size = 128 * lanes;
  ColorSums total{};
  for (Index start = 0; start < count; start += chunk_size) {
    Vec first[3] = {}, second[3][3] = {};
    for_each_vector(min(chunk_size, count - start), [&](Index i, Index remaining_count) {
      Vec d[3];
      POPOUT_UNROLL for (int a = 0; a < 3; ++a) {
        d[a] = load(colors.channel[a] + start + i, remaining_count, origin[a]) - origin[a];
        first[a] += d[a];
        POPOUT_UNROLL for (int b = 0; b <= a; ++b) second[a][b] += d[a] * d[b];
      }
    });
    POPOUT_UNROLL for (int a = 0; a < 3; ++a) {
      total.first[a] += sum(first[a]);
      POPOUT_UNROLL for (int b = 0; b <= a; ++b) total.second[b][a] = total.second[a][b] +=
          sum(second[a][b]);
    }
  }
  return total;
}

void transform(ChannelPointers<float> colors, const ColorTransform& color_transform, Index count) {
  const ColorTransform t =
      color_transform;  // a copy cannot alias the stores, so it stays in registers
  for_each_vector(count, [&](Index i, Index remaining_count) {
    Vec d[3];
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) d[c] =
        load(colors.channel[c] + i, remaining_count) - t.origin[c];
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
      const Vec mixed = t.matrix[c][0] * d[0] + t.matrix[c][1] * d[1] + t.matrix[c][2] * d[2];
      store(colors.channel[c] + i, mixed, remaining_count);
    }
  });
}

double sum_gray_similarity(ChannelPointers<const float> premultiplied, const float* alpha,
                           float gray, Index count) {
  // Colors within about 0.1 of `gray` count as equally similar to it.
  constexpr float distance_epsilon = 0.01f, alpha_epsilon = 1e-30f;
  double total = 0;
  for_each_vector(count, [&](Index i, Index remaining_count) {
    const Vec weight = load(alpha + i, remaining_count),
              inverse = 1 / max(weight, splat(alpha_epsilon));
    Vec squares{};
    for (const float* channel : premultiplied.channel) {
      const Vec difference = load(channel + i, remaining_count) * inverse - gray;
      squares += difference * difference;
    }
    total += sum(weight / (distance_epsilon + squares * (1 / 3.f)));
  });
  return total;
}

MinMax<float> pairwise_min_max(Strided<const float> a, Strided<const float> b, int rows,
                               Index columns) {
  Vec min_value = splat(1), max_value{};
  for (int y = 0; y < rows; ++y) {
    for_each_vector(columns, [&](Index i, Index remaining_count) {
      // Padding lanes contain (0, 1), which changes neither bound.
      const Vec p = load(a.data + y * a.stride + i, remaining_count, 0),
                q = load(b.data + y * b.stride + i, remaining_count, 1);
      min_value = min(min_value, max(p, q));
      max_value = max(max_value, min(p, q));
    });
  }
  return {reduce_min(min_value), reduce_max(max_value)};
}

}  // namespace

POPOUT_DEFINE_KERNELS(ColorKernels, color_kernels, .convert_to_lab = convert_to_lab,
                      .sum_moments = sum_moments, .transform = transform,
                      .sum_gray_similarity = sum_gray_similarity,
                      .pairwise_min_max = pairwise_min_max);

}  // namespace popout::detail
