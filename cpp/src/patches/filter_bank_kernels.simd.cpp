#include "patches/filter_bank_kernels.hpp"

#include "patches/simd_fft.hpp"

namespace popout::detail {
namespace {

// The top left pixel of each tile in `batch`. Lanes past the last tile repeat that tile.
struct TileOrigins {
  TileOrigins(const Tiling& tiling, int batch) : count(min(lanes, tiling.count - batch * lanes)) {
    for (int lane = 0; lane < lanes; ++lane) {
      const int tile = batch * lanes + min(lane, count - 1);
      top[lane] = tile / tiling.column_count * tiling.step;
      left[lane] = tile % tiling.column_count * tiling.step;
    }
  }
  int count;
  Ints top, left;
};

// The row FFTs of a real tile, indexed by frequency and row; the other half is conjugate symmetric.
// The padding element avoids cache set conflicts between columns.
template <int N>
using RowSpectra = Complex[N / 2 + 1][N + 1];

// Loads rows `y` and `y + 1` of each tile as real and imaginary parts. Pixels outside `planes` get
// arbitrary finite values, which affect no valid patch.
template <int N>
void gather_rows(const PatchImageView& planes, const TileOrigins& origins, int channel, int y,
                 Complex* rows) {
  for (int row_offset = 0; row_offset < 2; ++row_offset) {
    std::int32_t starts[lanes];
    const Ints row = min(origins.top + y + row_offset, Ints{} + planes.height - 1);
    const Ints offsets = (3 * row + channel) * planes.width + origins.left;
    __builtin_memcpy(starts, &offsets, sizeof starts);
    asm("" : "+m"(starts));  // reloading is faster than extracting the lanes
    // Prefetches the next call's rows: the hardware prefetcher cannot follow this many streams.
    POPOUT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
      POPOUT_UNROLL for (int x = 0; x < N; x += 16)
          __builtin_prefetch(planes.values + Index{6} * planes.width + x + starts[lane]);
    }
    for (int x = 0; x < N; x += lanes) {
      Vec block[lanes];
      POPOUT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        block[lane] = load_padded(planes.values + x + starts[lane]);
      }
      transpose(block);
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i)(&rows[x + i].re)[row_offset] = block[i];
    }
  }
}

// Transforms two real rows with one complex FFT. The results are scaled by 2.
template <int N>
void transform_rows(const Complex* rows, int y, RowSpectra<N>& out) {
  Complex spectrum[N];
  compute_fft_array<N>(rows, spectrum);
  for (int k = 0; k <= N / 2; ++k) {
    const auto [upper, lower] = split_real_spectra(spectrum[k], spectrum[(N - k) % N]);
    out[k][y] = upper;
    out[k][y + 1] = lower;
  }
}

template <int N>
struct FilterScratch {
  Complex rows[3][N][N + 1];  // by channel, frequency and row
  Complex column[N][3];
};

// Column kx of a pair's spectrum is stored in the order that `score_tiles` reads it: for kx > N/2,
// mirrored and conjugated, so that it multiplies the stored half of a tile's spectrum.
template <int N>
void transform_filters(const float* filters, int pair_count, int patch_size, float* spectra,
                       float* scratch) {
  auto& buffers = *reinterpret_cast<FilterScratch<N>*>(scratch);
  const Index length = 3 * patch_size * patch_size;
  const float scale = 0.5f / (N * N);
  Complex line[N] = {}, spectrum[N];
  for (int c = 0; c < 3; ++c) {
    for (int y = 0; y < patch_size; ++y) {
      for (int x = 0; x < patch_size; ++x) {
        const float* coefficient = filters + (y * patch_size + x) * 3 + c;
        for (int lane = 0; lane < pair_count; ++lane, coefficient += 2 * length) {
          line[x].re[lane] = coefficient[0] * scale;
          line[x].im[lane] = coefficient[length] * scale;
        }
      }
      compute_fft_array<N>(line, spectrum);
      for (int kx = 0; kx < N; ++kx) buffers.rows[c][kx][y] = spectrum[kx];
    }
  }
  for (int kx = 0; kx < N; ++kx) {
    for (int c = 0; c < 3; ++c) {
      for (int y = 0; y < patch_size; ++y) line[y] = buffers.rows[c][kx][y];
      compute_fft_array<N>(line, spectrum);
      for (int ky = 0; ky < N; ++ky) {
        buffers.column[ky][c] = kx <= N / 2 ? spectrum[ky] : conjugate(spectrum[(N - ky) % N]);
      }
    }
    for (int i = 0; i < 6 * N; i += lanes) {
      Vec block[lanes];
      POPOUT_UNROLL for (int j = 0; j < lanes; ++j) block[j] =
          reinterpret_cast<Vec*>(buffers.column)[i + j];
      transpose(block);
      POPOUT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        if (lane < pair_count) store(spectra + (lane * N + kx) * 6 * N + i, block[lane]);
      }
    }
  }
}

template <int N>
struct ScoreScratch {
  Complex tiles[N / 2 + 1][3][N];
  union {
    RowSpectra<N> rows;
    Complex columns[N][N + 1];  // a pair's response, by row and horizontal frequency
  };
  Vec scores[N][N];
};

// Multiplies one column of the spectra of `tiles` by that of `pair`, and transforms it back along
// y. Conjugating `tiles` lets a forward FFT compute the inverse.
template <int N, int ChannelCount, int MaxValidSize>
[[gnu::noinline]] void filter_column(const Complex (&tiles)[3][N], const float* pair,
                                     Complex* out) {
  compute_fft<N>(
      [&](int ky) POPOUT_INLINE_LAMBDA {
        const float* h = pair + 6 * ky;
        Complex x = tiles[0][ky], z{x.re * h[0] + x.im * h[1], x.re * h[1] - x.im * h[0]};
        POPOUT_UNROLL for (int c = 1; c < ChannelCount; ++c) {
          x = tiles[c][ky];
          z = {z.re + x.re * h[2 * c] + x.im * h[2 * c + 1],
               z.im + x.re * h[2 * c + 1] - x.im * h[2 * c]};
        }
        return z;
      },
      [&](int y, Complex z) POPOUT_INLINE_LAMBDA {
        if (y < MaxValidSize) out[y * (N + 1)] = z;
      });
}

template <int N, int MaxValidSize>
[[gnu::noinline]] void accumulate_squares(const Complex* row, const float* offsets,
                                          Vec* __restrict scores) {
  compute_fft<N>(
      [&](int kx) POPOUT_INLINE_LAMBDA {
        if (kx == 0) return Complex{row[0].re - offsets[0], row[0].im - offsets[1]};
        return kx <= N / 2 ? row[kx] : conjugate(row[kx]);
      },
      [&](int x, Complex z) POPOUT_INLINE_LAMBDA {
        if (x < MaxValidSize) scores[x] = scores[x] + z.re * z.re + z.im * z.im;
      });
}

template <int N>
void scatter_scores(const Tiling& tiling, const TileOrigins& origins, const Vec (&tiles)[N][N],
                    Strided<float> out) {
  const PatchImageView& planes = tiling.planes;
  for (int x = 0; x < tiling.step; x += lanes) {
    float* starts[lanes];
    int rows[lanes], columns[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      const int top = origins.top[lane], left = origins.left[lane] + x;
      columns[lane] = min(planes.width - planes.margin - left, tiling.step - x);
      rows[lane] =
          lane < origins.count && columns[lane] > 0 ? planes.height - planes.margin - top : 0;
      starts[lane] = out.data + top * out.stride + (rows[lane] ? left : 0);
    }
    for (int y = 0; y < tiling.step; ++y) {
      Vec block[lanes];
      POPOUT_UNROLL for (int i = 0; i < lanes; ++i) block[i] = tiles[y][x + i];
      transpose(block);
      POPOUT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        if (y < rows[lane]) store(starts[lane] + y * out.stride, block[lane], columns[lane]);
      }
    }
  }
}

// Outputs from `MaxValidSize` on are never computed, which prunes the inverse FFTs.
template <int N, int MaxValidSize>
void score_tiles(const Tiling& tiling, int batch, FilterPairs filters, Strided<float> scores,
                 float* scratch) {
  auto& buffers = *reinterpret_cast<ScoreScratch<N>*>(scratch);
  const TileOrigins origins(tiling, batch);
  const int valid_size = tiling.step;
  for (int c = 0; c < 3; ++c) {
    for (int y = 0; y < N; y += 2) {
      Complex rows[N];
      gather_rows<N>(tiling.planes, origins, c, y, rows);
      transform_rows<N>(rows, y, buffers.rows);
    }
    for (int kx = 0; kx <= N / 2; ++kx)
      compute_fft_array<N>(buffers.rows[kx], buffers.tiles[kx][c]);
  }
  __builtin_memset(buffers.scores, 0, valid_size * sizeof buffers.scores[0]);
  for (Index pair = 0; pair < filters.count; ++pair) {
    const float* spectrum = filters.spectra + pair * 6 * N * N;
    // Only 16×16 tiles use fewer than 3 channels often enough to justify the extra code.
    auto* filter = filter_column<N, 3, MaxValidSize>;
    if constexpr (N == 16) {
      if (filters.channel_counts[pair] < 3)
        filter = filters.channel_counts[pair] == 1 ? filter_column<N, 1, MaxValidSize>
                                                   : filter_column<N, 2, MaxValidSize>;
    }
    for (int kx = 0; kx <= N / 2; ++kx) {
      POPOUT_UNROLL for (int i = 0; i < 6 * N; i += 16) {
        __builtin_prefetch(spectrum + 6 * N * (kx + 1) + i);
        __builtin_prefetch(spectrum + 6 * N * (N - kx - 1) + i);
      }
      filter(buffers.tiles[kx], spectrum + 6 * N * kx, &buffers.columns[0][kx]);
      if (kx == 0 || kx == N / 2) continue;
      filter(buffers.tiles[kx], spectrum + 6 * N * (N - kx), &buffers.columns[0][N - kx]);
    }
    for (int y = 0; y < valid_size; ++y)
      accumulate_squares<N, MaxValidSize>(buffers.columns[y], filters.offsets + 2 * pair,
                                          buffers.scores[y]);
  }
  scatter_scores<N>(tiling, origins, buffers.scores, scores);
}

template <int N>
union TileScratch {
  FilterScratch<N> filter;
  ScoreScratch<N> score;
};

template <int N, int MaxValidSize>
constexpr TileKernels make_tile_kernels(double nanoseconds_per_pair) {
  return {.tile_size = N,
          .max_step = MaxValidSize,
          .nanoseconds_per_pair = nanoseconds_per_pair,
          .scratch_size = sizeof(TileScratch<N>) / sizeof(float),
          .transform_filters = transform_filters<N>,
          .score_tiles = score_tiles<N, MaxValidSize>};
}

}  // namespace

POPOUT_DEFINE_KERNELS(FilterBankKernels, filter_bank_kernels,
                      .variants = {make_tile_kernels<16, 12>(900), make_tile_kernels<32, 24>(4700),
                                   make_tile_kernels<32, 32>(5000),
                                   make_tile_kernels<64, 56>(30000)});

}  // namespace popout::detail
