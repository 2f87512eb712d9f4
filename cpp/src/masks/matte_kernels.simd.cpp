#include "masks/matte_kernels.hpp"

#include "image/simd_rgba.hpp"

namespace popout::detail {
namespace {

constexpr int term_count = ColorMoments::term_count;
constexpr std::uint32_t color_bits = 0xffffff;

// Of the three channels together, in squared levels.
constexpr float noise_variance = 12;
// On an edge whose squared contrast is not well above faint_contrast, JPEG artifacts would make
// alpha blotchy. This much more variance lets it follow the mask's smooth contour.
constexpr float faint_edge_variance = 250, faint_contrast = 1000;
// The variance of the prior alpha on the boundary, which bounds how far the colors may move it.
constexpr float max_prior_variance = 0.25f;
// The prior alpha rises from 0 to 1 over the middle third of the coverage's range, and stays
// prior_margin from 0.5 on the side of the pixel's label.
constexpr float prior_slope = 3, prior_margin = 0.1f;
// An alpha within `snap` of 0 or 1 is rounded to it. Away from the boundary that margin widens by
// some standard errors, and near 1 by at most opaque_slack: there, an alpha near 1 is more likely
// noise than a blend, and one near 0 may be ringing from sharpening.
constexpr float snap = 0.02f, opaque_slack = 0.08f, opaque_errors = 1.5f, transparent_errors = 3;
// A pixel's weight is the 16th power of its depth, which this keeps a normal number.
constexpr float min_depth = 0.06f;

POPOUT_INLINE Vec clamp(Vec v, Vec min_value, Vec max_value) {
  return min(max(v, min_value), max_value);
}

POPOUT_INLINE Vec load_bytes(const std::uint8_t* from, Index count) {
  using Bytes = std::uint8_t __attribute__((vector_size(lanes)));
  using Halves = std::uint16_t __attribute__((vector_size(2 * lanes)));
  // In one step, GCC widens them one by one.
  const Halves halves = __builtin_convertvector(load_as<Bytes>(from, count), Halves);
  return to_float(__builtin_convertvector(halves, Ints));
}

POPOUT_INLINE Vec dot(const Vec (&a)[3], const Vec (&b)[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// A tile's rows are far apart in memory, so all are prefetched at once.
POPOUT_INLINE void prefetch(const MatteTile& tile, int rows, int columns) {
  for (Index y = 0, offset = 0; y < rows; ++y, offset += tile.stride) {
    for (int x = 0; x < columns + 15; x += 16) __builtin_prefetch(tile.pixels + offset + x);
    __builtin_prefetch(tile.mask + offset + columns);
    __builtin_prefetch(tile.coverage + offset + columns);
  }
}

ColorMoments accumulate_moments(const MatteTile& tile) {
  const int rows = min(tile.side_length, tile.remaining_rows),
            columns = min(tile.side_length, tile.remaining_columns);
  prefetch(tile, rows, columns);
  Vec sums[2][term_count] = {};
  for (int x = 0; x < columns; x += lanes) {
    const Index remaining_count = tile.remaining_columns - x;
    for (Index y = 0, offset = x; y < rows; ++y, offset += tile.stride) {
      const Pixels pixels = load(tile.pixels + offset, remaining_count);
      const Ints is_foreground = load_bytes(tile.mask + offset, remaining_count) > 0;
      const Vec coverage = load_bytes(tile.wide_coverage + offset, remaining_count);
      Vec weight =
          max((1 + (is_foreground ? coverage : 255 - coverage)) * (1 / 256.f), splat(min_depth));
      POPOUT_UNROLL for (int squaring = 0; squaring < 4; ++squaring) weight *= weight;
      weight = lane_index < columns - x ? weight * extract_channel(pixels, 3) : Vec{};

      const Vec color[] = {extract_channel(pixels, 0), extract_channel(pixels, 1),
                           extract_channel(pixels, 2)};
      const Vec values[term_count] = {splat(1), color[0], color[1], color[2], dot(color, color)};
      POPOUT_UNROLL for (int i = 0; i < term_count; ++i) {
        sums[0][i] += (is_foreground ? Vec{} : weight) * values[i];
        sums[1][i] += (is_foreground ? weight : Vec{}) * values[i];
      }
    }
  }
  ColorMoments total;
  for (int label = 0; label < 2; ++label) {
    for (int i = 0; i < term_count; ++i) total.values[label][i] = sum(sums[label][i]);
  }
  return total;
}

// The mean color and variance of one label near each pixel.
struct LocalColor {
  POPOUT_INLINE explicit LocalColor(const Vec (&sums)[term_count]) : has_samples(sums[0] > 0) {
    const Vec scale = 1 / (has_samples ? sums[0] : splat(1));
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) mean[c] = sums[1 + c] * scale;
    variance = max(sums[4] * scale - dot(mean, mean), Vec{});
  }

  Ints has_samples;
  Vec mean[3], variance;
};

// A boundary pixel is alpha × foreground + (1 − alpha) × background. Its projection on the line
// between those colors gives alpha where they are distinct and uniform; elsewhere the prior does.
POPOUT_INLINE Pixels unmix_pixels(Pixels pixels, Ints is_foreground, Vec coverage,
                                  Vec wide_coverage, const LocalColor& background,
                                  const LocalColor& foreground, bool invert) {
  const Vec prior_alpha = clamp(0.5f + prior_slope * (coverage - 0.5f),
                                is_foreground ? splat(0.5f + prior_margin) : Vec{},
                                is_foreground ? splat(1) : splat(0.5f - prior_margin));
  Vec line[3], difference[3];
  POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
    line[c] = foreground.mean[c] - background.mean[c];
    difference[c] = extract_channel(pixels, c) - background.mean[c];
  }
  const Vec length = dot(line, line) + 1e-3f, along = dot(line, difference);
  const Vec off_line_distance = max(dot(difference, difference) - along * along / length, Vec{});
  const Vec noise = noise_variance +
                    faint_edge_variance * faint_contrast / (faint_contrast + length) +
                    off_line_distance + prior_alpha * foreground.variance +
                    (1 - prior_alpha) * background.variance;
  const Vec prior_variance = max_prior_variance * 4 * wide_coverage * (1 - wide_coverage);
  const Vec alpha =
      (along * prior_variance + prior_alpha * noise) / (length * prior_variance + noise);
  const Vec error = sqrt(noise / length);
  const Ints is_opaque =
      alpha > 1 - snap - clamp(opaque_slack - 2 * prior_variance, Vec{}, opaque_errors * error);
  const Ints is_transparent =
      alpha < snap + min(max_prior_variance - prior_variance, transparent_errors * error);

  const Ints is_mixed =
      (wide_coverage > 0) & (wide_coverage < 1) & background.has_samples & foreground.has_samples;
  const Vec snapped = is_opaque ? splat(1) : is_transparent ? Vec{} : alpha;
  const Vec final_alpha = is_mixed ? snapped : is_foreground ? splat(1) : Vec{};
  const Pixels opacity = pack_channel(final_alpha * extract_channel(pixels, 3), 3);

  // The blend's residual is divided between the two colors in proportion to their fractions.
  const Vec residual_weight =
      (invert ? 1 - alpha : alpha) / (alpha * alpha + (1 - alpha) * (1 - alpha));
  const LocalColor& kept = invert ? background : foreground;
  Pixels unmixed{};
  POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
    unmixed += pack_channel(kept.mean[c] + residual_weight * (difference[c] - alpha * line[c]), c);
  }
  const Pixels colors = ((final_alpha > 0) & (final_alpha < 1)) ? unmixed : pixels & color_bits;
  return colors | (invert ? (pixels & ~color_bits) - opacity : opacity);
}

// The quadratic B-spline weights of three tiles, at the fraction `t` across the middle one.
struct Spline {
  POPOUT_INLINE explicit Spline(Vec t)
      : before((1 - t) * (1 - t) / 2), middle(0.5f + t * (1 - t)), after(t * t / 2) {}

  template <class Value>
  POPOUT_INLINE Vec operator()(Value a, Value b, Value c) const {
    return before * a + middle * b + after * c;
  }

  Vec before, middle, after;
};

void unmix(const MatteTile& tile, const ColorMoments* neighborhood, Index stride) {
  const int rows = min(tile.side_length, tile.remaining_rows),
            columns = min(tile.side_length, tile.remaining_columns);
  prefetch(tile, rows, columns);
  for (int x = 0; x < columns; x += lanes) {
    const Index remaining_count = tile.remaining_columns - x;
    const Spline horizontal((to_float(lane_index + x) + 0.5f) / (1.f * tile.side_length));
    Vec interpolated_rows[3][2][term_count];
    for (int row = 0; row < 3; ++row) {
      const ColorMoments* row_moments = neighborhood + row * stride;
      for (int label = 0; label < 2; ++label) {
        for (int i = 0; i < term_count; ++i) {
          interpolated_rows[row][label][i] =
              horizontal(row_moments[0].values[label][i], row_moments[1].values[label][i],
                         row_moments[2].values[label][i]);
        }
      }
    }
    for (Index y = 0, offset = x; y < rows; ++y, offset += tile.stride) {
      const Spline vertical(splat((y + 0.5f) / tile.side_length));
      Vec sums[2][term_count];
      POPOUT_UNROLL for (int label = 0; label < 2; ++label) {
        POPOUT_UNROLL for (int i = 0; i < term_count; ++i) {
          sums[label][i] = vertical(interpolated_rows[0][label][i], interpolated_rows[1][label][i],
                                    interpolated_rows[2][label][i]);
        }
      }
      const Pixels pixels = load(tile.pixels + offset, remaining_count);
      const Pixels result =
          unmix_pixels(pixels, load_bytes(tile.mask + offset, remaining_count) > 0,
                       load_bytes(tile.coverage + offset, remaining_count) / 255.f,
                       load_bytes(tile.wide_coverage + offset, remaining_count) / 255.f,
                       LocalColor(sums[0]), LocalColor(sums[1]), tile.invert);
      store(tile.pixels + offset, lane_index < columns - x ? result : pixels, remaining_count);
    }
  }
}

void clear_alpha(Rgba* pixels, Index count) {
  for_each_vector(count, [&](Index i, Index remaining_count) {
    store(pixels + i, load(pixels + i, remaining_count) & color_bits, remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(MatteKernels, matte_kernels, .accumulate_moments = accumulate_moments,
                      .unmix = unmix, .clear_alpha = clear_alpha);

}  // namespace popout::detail
