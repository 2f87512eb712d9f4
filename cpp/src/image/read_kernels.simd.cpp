#include "image/read_kernels.hpp"

#include "image/simd_elements.hpp"

namespace popout::detail {
namespace {

constexpr Index cache_line = 64, prefetch_bytes = 2048;

// `Step` is the stride in elements, or 0 for any other stride, which uses only the scalar loop.
template <class Type, int Step>
POPOUT_INLINE MinMax<double> min_max_with_step(ElementRun run) {
  using Bits = typename Type::Bits;
  constexpr Index size = sizeof(Bits), block_size = sizeof(Vec) / size;
  Bits min_value = Type::to_sort_key(Type::load_bits(run.first)), max_value = min_value;
  Index i = 0;
  if constexpr (Step > 0) {
    typedef Bits Block __attribute__((vector_size(sizeof(Vec))));
    Block low = min_value + Block{}, high = low;
    for (; i + block_size / Step < run.count; i += block_size / Step) {
      Block keys;
      __builtin_memcpy(&keys, run.first + i * Step * size, sizeof keys);
      __builtin_prefetch(run.first + i * Step * size + prefetch_bytes);
      keys = Type::to_sort_key(keys);
      low = min(keys, low);
      high = max(keys, high);
    }
    for (int k = 0; k < block_size; k += Step) {
      min_value = min<Bits>(low[k], min_value);
      max_value = max<Bits>(high[k], max_value);
    }
  }
  for (; i < run.count; ++i) {
    const Bits key = Type::to_sort_key(Type::load_bits(run.first + i * run.stride));
    min_value = min(key, min_value);
    max_value = max(key, max_value);
  }
  return {Type::to_real(Type::to_sort_key(min_value)), Type::to_real(Type::to_sort_key(max_value))};
}

MinMax<double> min_max(ElementRun run) {
  return visit_element_type(run.element, [=](auto type) {
    using Type = decltype(type);
    constexpr Index size = sizeof(typename Type::Bits);
    if constexpr (4 * size <= sizeof(Vec)) {
      if (run.stride == 4 * size) return min_max_with_step<Type, 4>(run);
    }
    return run.stride == size ? min_max_with_step<Type, 1>(run) : min_max_with_step<Type, 0>(run);
  });
}

void gather(const unsigned char* first, Element element, const Index* offsets, Index count,
            double* __restrict out) {
  visit_element_type(element, [=](auto type) {
    for (Index i = 0; i < count; ++i) out[i] = type.to_real(type.load_bits(first + offsets[i]));
  });
}

void normalize(ElementRun run, IntensityRange range, float* __restrict out) {
  visit_element_type(run.element, [=](auto type) {
    const IntensityNormalizer<decltype(type)> normalizer(range);
    const auto normalize_with_stride = [&](Index stride) {
      for (Index i = 0; i < run.count; ++i) out[i] = normalizer.read_scalar(run.first + i * stride);
    };
    // A constant stride lets the loop vectorize: contiguous values, or one channel of four.
    constexpr Index size = sizeof(typename decltype(type)::Bits);
    if (run.stride == size) return normalize_with_stride(size);
    if (run.stride == 4 * size) return normalize_with_stride(4 * size);
    normalize_with_stride(run.stride);
  });
}

// Accumulates weight × read(address) over groups of rows. The hardware prefetcher cannot track so
// many streams, so the next group is prefetched explicitly.
template <class Type, class Read>
POPOUT_INLINE void sum_rows_with(WeightedRows rows, float* out, Read read) {
  constexpr int rows_per_group = 4, block_size = 4;
  constexpr Index size = sizeof(typename Type::Bits), vector_bytes = lanes * size;
  const Index prefetch_offset = min(rows_per_group, rows.count) * rows.stride;
  for (int top = 0; top < rows.count; top += rows_per_group) {
    const int count = min(rows_per_group, rows.count - top);
    const unsigned char* first = rows.first.first + top * rows.stride;
    float weights[rows_per_group];
    for (int r = 0; r < count; ++r)
      weights[r] = rows.weights[top + r] * IntensityNormalizer<Type>::unit;
    Index x = 0;
    for (; x + block_size * lanes <= rows.first.count; x += block_size * lanes) {
      Vec sums[block_size];
      POPOUT_UNROLL for (int v = 0; v < block_size; ++v) sums[v] =
          top ? load(out + x + v * lanes) : Vec{};
      const unsigned char* address = first + x * size;
      for (int r = 0; r < count; ++r, address += rows.stride) {
        POPOUT_UNROLL for (int v = 0; v < block_size; ++v) {
          if (v * vector_bytes % cache_line == 0)
            __builtin_prefetch(address + prefetch_offset + v * vector_bytes, 0, 2);
          sums[v] += weights[r] * read(address + v * vector_bytes);
        }
      }
      POPOUT_UNROLL for (int v = 0; v < block_size; ++v) store(out + x + v * lanes, sums[v]);
    }
    for_each_vector(rows.first.count - x, [&](Index i, Index remaining_count) {
      Vec sum = top ? load(out + x + i, remaining_count) : Vec{};
      for (int r = 0; r < count; ++r) {
        unsigned char padded[vector_bytes] = {};
        __builtin_memcpy(padded, first + r * rows.stride + (x + i) * size, remaining_count * size);
        sum += weights[r] * read(padded);
      }
      store(out + x + i, sum, remaining_count);
    });
  }
}

void sum_normalized_rows(WeightedRows rows, IntensityRange range, float* out) {
  visit_element_type(rows.first.element, [&](auto type) {
    const IntensityNormalizer<decltype(type)> normalizer(range);
    sum_rows_with<decltype(type)>(
        rows, out, [&](const unsigned char* address) { return normalizer.read_vector(address); });
  });
}

struct LastOfFour {
  static constexpr int at(int i) { return i | 3; }
};

void sum_premultiplied_rows(WeightedRows rows, IntensityRange color_range,
                            IntensityRange alpha_range, float* out) {
  visit_element_type(rows.first.element, [&](auto type) {
    const IntensityNormalizer<decltype(type)> color(color_range), opacity(alpha_range);
    sum_rows_with<decltype(type)>(rows, out, [&](const unsigned char* address) {
      const Vec fourths = opacity.read_vector(address),
                alpha = shuffle<LastOfFour>(fourths, fourths);
      return ((lane_index & 3) == 3 ? splat(1)
              : alpha > 0           ? color.read_vector(address) * color.unit
                                    : Vec{}) *
             alpha;
    });
  });
}

template <int Step>
struct FromFirstTwo {
  static constexpr int at(int i) { return i * Step % (2 * lanes); }
};

template <int Step>
struct FromThird {
  static constexpr int at(int i) { return i * Step < 2 * lanes ? i : i * Step - lanes; }
};

template <int Step>
POPOUT_INLINE Vec load_strided(const float* in) {
  const Vec head = shuffle<FromFirstTwo<Step>>(load(in), load(in + lanes));
  if constexpr (Step == 3) {
    return shuffle<FromThird<Step>>(head, load(in + 2 * lanes));
  } else {
    const Vec tail = shuffle<FromFirstTwo<Step>>(load(in + 2 * lanes), load(in + 3 * lanes));
    return lane_index < lanes / 2 ? head : tail;
  }
}

void deinterleave(const float* in, Index step, float* __restrict out, Index count) {
  Index i = 0;
  for (; step == 1 && i + lanes <= count; i += lanes) store(out + i, load(in + i));
  for (; step == 3 && i + lanes <= count; i += lanes) store(out + i, load_strided<3>(in + 3 * i));
  for (; step == 4 && i + lanes <= count; i += lanes) store(out + i, load_strided<4>(in + 4 * i));
  for (; i < count; ++i) out[i] = in[i * step];
}

void convert_to_rgba(ElementRun bytes, Index step, const Index* offsets,
                     std::uint8_t* __restrict out, Index count) {
  const auto convert_scalar = [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      for (int c = 0; c < 3; ++c) out[4 * i + c] = bytes.first[offsets[c] + i * step];
      out[4 * i + 3] = 255;
    }
  };
  Index i = 0;
#if defined(__SSSE3__) || defined(__aarch64__)
  // Shuffles four pixels at a time, if the 16 bytes from their lowest address lie inside the run.
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  const Index lowest = min(offsets[0], offsets[2]) + min<Index>(3 * step, 0);
  Bytes order{}, opaque{};
  for (int k = 0; k < 16; ++k) {
    order[k] = k % 4 == 3 ? 0 : static_cast<std::uint8_t>(offsets[k % 4] + k / 4 * step - lowest);
    opaque[k] = k % 4 == 3 ? 255 : 0;
  }
  for (; max(step, -step) <= 4 && i + 4 <= count; i += 4) {
    const Index from = lowest + i * step;
    if (from + 16 > bytes.count) {
      convert_scalar(i, i + 4);
      continue;
    }
    Bytes v;
    __builtin_memcpy(&v, bytes.first + from, 16);
#ifdef __aarch64__
    v = Bytes(vqtbl1q_u8(uint8x16_t(v), uint8x16_t(order))) | opaque;
#else
    v = Bytes(_mm_shuffle_epi8(__m128i(v), __m128i(order))) | opaque;
#endif
    __builtin_memcpy(out + 4 * i, &v, 16);
  }
#endif
  convert_scalar(i, count);
}

void zero_transparent(const float* alpha, float* values, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    store(values + i,
          load(alpha + i, remaining_count) > 0 ? load(values + i, remaining_count) : Vec{},
          remaining_count);
  });
}

template <int ChannelCount>
void pack(const float* const* rows, std::uint8_t* __restrict out, Index count) {
  for (Index i = 0; i < count; ++i) {
    for (int c = 0; c < ChannelCount; ++c) {
      out[i * ChannelCount + c] =
          static_cast<std::uint8_t>(static_cast<int>(rows[c][i] * 255 + 0.5f));
    }
  }
}

void pack_bytes(const float* const* rows, int channel_count, std::uint8_t* out, Index count) {
  channel_count == 3 ? pack<3>(rows, out, count) : pack<4>(rows, out, count);
}

}  // namespace

POPOUT_DEFINE_KERNELS(ReadKernels, read_kernels, .min_max = min_max, .gather = gather,
                      .normalize = normalize, .sum_normalized_rows = sum_normalized_rows,
                      .sum_premultiplied_rows = sum_premultiplied_rows,
                      .deinterleave = deinterleave, .convert_to_rgba = convert_to_rgba,
                      .zero_transparent = zero_transparent, .pack_bytes = pack_bytes);

}  // namespace popout::detail
