#include "patches/cross_correlation_kernels.hpp"

#include "patches/simd_fft.hpp"
#include "runtime/simd_products.hpp"

namespace popout::detail {
namespace {

// The lags read past the segment. An odd length avoids cache set conflicts between lines.
constexpr int max_line_length = (segment_width + max_patch_size + lanes) / lanes | 1;
using Lines = Vec[3][max_line_length];

struct Scratch {
  Complex spectra[max_line_length][3][band_height + 1];  // of A + i·B
  Lines a[3], b[3];                                      // the factors of each product
  Vec sums[9 * max_patch_size + lanes];
};

// A and B are real, so one complex FFT transforms both.
void transform_columns(const BandLayout& bands, Index position,
                       Complex (&out)[3][band_height + 1]) {
  const PatchImageView& planes = bands.planes;
  const int top = static_cast<int>(position / bands.width) * bands.step - planes.margin;
  const int x = static_cast<int>(position % bands.width);
  const Ints is_inside = lane_index < planes.width - planes.margin - x;
  for (int c = 0; c < 3; ++c) {
    Complex column[band_height];
    for (int y = 0; y < band_height; ++y) {
      Vec b{};
      if (top + y >= 0 && top + y < planes.height) {
        const float* source = planes.values + (Index{top + y} * 3 + c) * planes.width + x;
        b = load_padded(source);
        __builtin_prefetch(source + 32, 0, 2);  // too many streams for the hardware prefetcher
      }
      const bool in_margin = y < planes.margin || y >= band_height - planes.margin;
      column[y] = {in_margin ? Vec{} : Vec(Ints(b) & is_inside), b};
    }
    compute_fft_array<band_height>(column, out[c]);
  }
}

void separate_factors(Scratch& buffers, int frequency, int length) {
  for (int i = 0; i < length; ++i) {
    POPOUT_UNROLL for (int c = 0; c < 3; ++c) {
      const Complex* z = buffers.spectra[i][c];
      __builtin_prefetch(z + frequency + 1, 0, 2);
      __builtin_prefetch(z + band_height - 1 - frequency, 0, 2);
      const auto [a, b] = split_real_spectra(z[frequency], z[-frequency & (band_height - 1)]);
      buffers.a[0][c][i] = a.re;
      buffers.a[1][c][i] = a.im;
      buffers.a[2][c][i] = a.re - a.im;
      buffers.b[0][c][i] = b.re;
      buffers.b[1][c][i] = b.im;
      buffers.b[2][c][i] = b.re + b.im;
    }
  }
}

template <int Lags>
POPOUT_INLINE void correlate_block(const Lines& a, const Lines& b, int length, int dx, Vec* out) {
  Vec sums[Lags][3][3] = {};
  const float* shifted = reinterpret_cast<const float*>(b) + dx;
  for (int i = 0; i < length; ++i, shifted += lanes) {
    POPOUT_UNROLL for (int k = 0; k < 3 * Lags; ++k) {
      Vec shifted_values = load(shifted + k % 3 * max_line_length * lanes + k / 3);
      keep_in_register(shifted_values);
      POPOUT_UNROLL for (int c = 0; c < 3; ++c) sums[k / 3][c][k % 3] += a[c][i] * shifted_values;
    }
  }
  POPOUT_UNROLL for (int k = 0; k < 9 * Lags; ++k) out[9 * dx + k] = sums[k / 9][k / 3 % 3][k % 3];
}

void correlate(const Lines& a, const Lines& b, int length, int lag_count, Vec* out) {
  constexpr int lags_per_block = vector_registers / 10;
  int dx = 0;
  for (; dx + lags_per_block <= lag_count; dx += lags_per_block)
    correlate_block<lags_per_block>(a, b, length, dx, out);
  for (; dx < lag_count; ++dx) correlate_block<1>(a, b, length, dx, out);
}

void accumulate_cross_spectra(const BandLayout& bands, int segment, float* sums, float* scratch) {
  auto& buffers = *reinterpret_cast<Scratch*>(scratch);
  const Index start = Index{segment} * segment_width, end = Index{bands.count} * bands.width;
  const int length = static_cast<int>(min<Index>(segment_width, end - start)) / lanes;
  const int padded_length = length + (bands.planes.margin + lanes - 1) / lanes;
  const int lag_count = bands.planes.margin + 1, entry_count = 9 * lag_count;
  for (int i = 0; i < padded_length; ++i)
    transform_columns(bands, start + i * lanes, buffers.spectra[i]);
  __builtin_memset(buffers.sums + entry_count, 0, lanes * sizeof(Vec));
  for (int frequency = 0; frequency < band_frequency_count; ++frequency, sums += 3 * entry_count) {
    separate_factors(buffers, frequency, padded_length);
    const bool is_real = frequency % (band_height / 2) == 0;
    for (int product = 0; product < (is_real ? 1 : 3); ++product) {
      correlate(buffers.a[product], buffers.b[product], length, lag_count, buffers.sums);
      float* row = sums + product * entry_count;
      for_each_vector(entry_count, [&](Index i, Index remaining_count) {
        store(row + i, load(row + i, remaining_count) + sum_rows(buffers.sums + i),
              remaining_count);
      });
    }
  }
}

}  // namespace

POPOUT_DEFINE_KERNELS(CrossCorrelationKernels, cross_correlation_kernels,
                      .scratch_size = sizeof(Scratch) / sizeof(float),
                      .accumulate_cross_spectra = accumulate_cross_spectra);

}  // namespace popout::detail
