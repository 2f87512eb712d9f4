#include "maps/guided_filter_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

void fit_models(ChannelPointers<const float> rgb, const float* logits, int height, Index width,
                float* coefficients) {
  // A variance: color differences below its square root, about 6/255, do not define an edge.
  constexpr float ridge = 5e-4f;
  const float* planes[] = {rgb.channel[0], rgb.channel[1], rgb.channel[2], logits};
  const Index stride = width + 2;
  for (int y = 0; y < height; ++y) {
    for_each_vector(width, [&](Index x, Index remaining_count) {
      // Moments about the center pixel avoid cancellation, and are exactly 0 for constant logits.
      const Index center = (y + 1) * stride + x + 1;
      Vec sums[4] = {}, moments[3][4] = {};
      POPOUT_UNROLL for (int tap = 0; tap < 9; ++tap) {
        if (tap == 4) continue;
        Vec deltas[4];
        POPOUT_UNROLL for (int c = 0; c < 4; ++c) {
          deltas[c] = load_padded(planes[c] + center + (tap / 3 - 1) * stride + tap % 3 - 1) -
                      load_padded(planes[c] + center);
          sums[c] += deltas[c];
          POPOUT_UNROLL for (int r = 0; r < min(c + 1, 3); ++r) {
            moments[r][c] += deltas[r] * deltas[c];
          }
        }
      }
      POPOUT_UNROLL for (int r = 0; r < 3; ++r) {
        POPOUT_UNROLL for (int c = r; c < 4; ++c) moments[r][c] -= sums[r] * sums[c] * (1 / 9.f);
        moments[r][r] += 9 * ridge;
      }
      // Gaussian elimination on the upper triangle, then back substitution.
      Vec inverse_pivots[3], gains[3];
      POPOUT_UNROLL for (int r = 0; r < 3; ++r) {
        inverse_pivots[r] = 1 / moments[r][r];
        POPOUT_UNROLL for (int i = r + 1; i < 3; ++i) {
          POPOUT_UNROLL for (int c = i; c < 4; ++c) {
            moments[i][c] -= moments[r][i] * inverse_pivots[r] * moments[r][c];
          }
        }
      }
      const auto compute_mean = [&](int c) {
        return load_padded(planes[c] + center) + sums[c] * (1 / 9.f);
      };
      Vec offset = compute_mean(3);
      POPOUT_UNROLL for (int r = 2; r >= 0; --r) {
        POPOUT_UNROLL for (int c = r + 1; c < 3; ++c) moments[r][3] -= moments[r][c] * gains[c];
        gains[r] = moments[r][3] * inverse_pivots[r];
        offset -= gains[r] * compute_mean(r);
        store(coefficients + (4 * y + r) * width + x, gains[r], remaining_count);
      }
      store(coefficients + (4 * y + 3) * width + x, offset, remaining_count);
    });
  }
}

// Returns values[indices], where each index is less than `lanes`.
POPOUT_INLINE Vec gather_nearby(const float* values, Ints indices) {
  const Vec candidates = load_padded(values);
#if defined(__clang__) || POPOUT_LANES == 4
  Vec gathered;
  for (int lane = 0; lane < lanes; ++lane) gathered[lane] = candidates[indices[lane] & (lanes - 1)];
  return gathered;
#else
  return __builtin_shuffle(candidates, indices);
#endif
}

void upsample_models(Strided<const float> upper, const float* lower, const std::int32_t* indices,
                     const float* weights, Index count, Strided<float> output) {
  for (Index x = 0; x < count; x += lanes) {
    const Index first = indices[x];
    const Ints offsets =
        Ints(load_padded(reinterpret_cast<const float*>(indices + x))) - indices[x];
    const Vec weight = load_padded(weights + x);
    const auto interpolate = [&](const float* row) {
      const Vec left = gather_nearby(row + first, offsets);
      return left + weight * (gather_nearby(row + first + 1, offsets) - left);
    };
    POPOUT_UNROLL for (int c = 0; c < 4; ++c) {
      const Vec upper_value = interpolate(upper.data + c * upper.stride);
      store(output.data + c * output.stride + x, upper_value);
      store(output.data + (4 + c) * output.stride + x,
            interpolate(lower + c * upper.stride) - upper_value);
    }
  }
}

// The quintic smoothstep on [−1, 1]. Its coefficients are exact in binary, and so are its limits.
POPOUT_INLINE Vec smoothstep(Vec t) {
  t = min(max(t, splat(-1)), splat(1));
  const Vec tt = t * t;
  return min(max(0.5f + t * (15 / 16.f + tt * (3 / 16.f * tt - 10 / 16.f)), Vec{}), splat(1));
}

void evaluate_models(Strided<const float> models, float lower_weight, const float* colors,
                     float scale, float* output, Index count) {
  for_each_vector(count, [&](Index x, Index remaining_count) {
    const auto get_coefficient = [&](int c) {
      return load_padded(models.data + c * models.stride + x) +
             lower_weight * load_padded(models.data + (4 + c) * models.stride + x);
    };
    Vec logit = get_coefficient(3);
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
      logit += get_coefficient(c) * load_padded(colors + c * models.stride + x);
    }
    store(output + x, smoothstep(logit * scale), remaining_count);
  });
}

void compute_probability(const float* logits, float scale, float* output, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    store(output + i, smoothstep(load_padded(logits + i) * scale), remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(GuidedFilterKernels, guided_filter_kernels, .fit_models = fit_models,
                      .upsample_models = upsample_models, .evaluate_models = evaluate_models,
                      .compute_probability = compute_probability);

}  // namespace popout::detail
