// These are scalar loops, because the compiler vectorizes their strides of 2 and 3 by itself.
#include "video/yuv_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail {
namespace {

using Byte = std::uint8_t;

POPOUT_INLINE Byte round_to_byte(float value) {
  const int level = static_cast<int>(value + 0.5f);
  const int positive = level < 0 ? 0 : level;
  return static_cast<Byte>(positive > 255 ? 255 : positive);
}

POPOUT_INLINE float apply_row(const float (&row)[4], float first, float second, float third) {
  return row[3] + row[0] * first + row[1] * second + row[2] * third;
}

void upsample_chroma(const Byte* __restrict near_row, const Byte* __restrict far_row,
                     float* __restrict out, Index count) {
  const auto blend = [&](Index i) { return 3 * near_row[i] + far_row[i]; };
  for (Index i = 0; i + 1 < count; ++i) {
    out[2 * i] = 0.25f * blend(i);
    out[2 * i + 1] = 0.125f * (blend(i) + blend(i + 1));
  }
  out[2 * count - 2] = out[2 * count - 1] = 0.25f * blend(count - 1);
}

void convert_row_to_rgb(const Byte* __restrict luma, RowPair<const Byte> u, RowPair<const Byte> v,
                        ColorTransform transform, float* __restrict scratch, Byte* __restrict rgb,
                        Index width) {
  upsample_chroma(u.first, u.second, scratch, width / 2);
  upsample_chroma(v.first, v.second, scratch + width, width / 2);
  for (Index x = 0; x < width; ++x) {
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
      rgb[3 * x + c] =
          round_to_byte(apply_row(transform.rows[c], luma[x], scratch[x], scratch[width + x]));
    }
  }
}

// Writes `luma`, and adds the full-resolution chroma to `u_sums` and `v_sums`.
void accumulate_row(const Byte* __restrict rgb, ColorTransform transform, Byte* __restrict luma,
                    float* __restrict u_sums, float* __restrict v_sums, Index width) {
  for (Index x = 0; x < width; ++x) {
    const float red = rgb[3 * x], green = rgb[3 * x + 1], blue = rgb[3 * x + 2];
    luma[x] = round_to_byte(apply_row(transform.rows[0], red, green, blue));
    u_sums[x] += apply_row(transform.rows[1], red, green, blue);
    v_sums[x] += apply_row(transform.rows[2], red, green, blue);
  }
}

// Applies (1, 2, 1) / 8 to the sums of two rows. They start at `sums[1]`, after one of padding.
void downsample_chroma(float* __restrict sums, Byte* __restrict out, Index count) {
  sums[0] = sums[1];
  for (Index i = 0; i < count; ++i) {
    out[i] = round_to_byte(0.125f * (sums[2 * i] + 2 * sums[2 * i + 1] + sums[2 * i + 2]));
  }
}

void convert_rows_to_yuv(RowPair<const Byte> rgb, ColorTransform transform, float* scratch,
                         RowPair<Byte> luma, Byte* u, Byte* v, Index width) {
  float *u_sums = scratch, *v_sums = scratch + width + 1;
  for (Index i = 0; i < 2 * width + 2; ++i) scratch[i] = 0;
  accumulate_row(rgb.first, transform, luma.first, u_sums + 1, v_sums + 1, width);
  accumulate_row(rgb.second, transform, luma.second, u_sums + 1, v_sums + 1, width);
  downsample_chroma(u_sums, u, width / 2);
  downsample_chroma(v_sums, v, width / 2);
}

}  // namespace

POPOUT_DEFINE_KERNELS(YuvKernels, yuv_kernels, .convert_row_to_rgb = convert_row_to_rgb,
                      .convert_rows_to_yuv = convert_rows_to_yuv);

}  // namespace popout::detail
