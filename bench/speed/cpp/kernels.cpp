// Prints each hot kernel's fraction of one core's peak arithmetic or memory bandwidth.
//
// Arithmetic counts the operations that the kernel's algorithm needs, with a multiply-add as two.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "image/color.hpp"
#include "image/image_reader.hpp"
#include "patches/cross_correlation_kernels.hpp"
#include "patches/filter_bank_kernels.hpp"
#include "patches/lanczos_kernels.hpp"
#include "patches/patch_grid_kernels.hpp"
#include "patches/patch_image.hpp"
#include "popout/runtime.hpp"
#include "runtime/threads.hpp"

using namespace popout;
using namespace popout::detail;

namespace {

template <class Work>
double measure_min_seconds(Work work) {
  using Clock = std::chrono::steady_clock;
  double best = HUGE_VAL;
  for (const auto end = Clock::now() + std::chrono::milliseconds(400); Clock::now() < end;) {
    const auto start = Clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

constexpr int chain_count = 12, chain_length = 100'000;
volatile float optimization_barrier = 0.5f;

template <int Lanes>
using Floats [[gnu::vector_size(4 * Lanes)]] = float;

template <class Vec>
[[gnu::always_inline]] inline void run_multiply_add_chains() {
  Vec sums[chain_count];
  const Vec factor = Vec{} + optimization_barrier;
  for (Vec& sum : sums) sum = Vec{} + optimization_barrier;
  for (int i = 0; i < chain_length; ++i) {
#pragma GCC unroll 12
    for (Vec& sum : sums) sum = sum * factor + factor;
  }
  for (const Vec& sum : sums) {
    for (std::size_t lane = 0; lane < sizeof sum / 4; ++lane) optimization_barrier = sum[lane] / 2;
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void run_chains_avx2() { run_multiply_add_chains<Floats<8>>(); }
[[gnu::target("avx512f")]] void run_chains_avx512() { run_multiply_add_chains<Floats<16>>(); }
#endif

double measure_peak_flops() {
  const int lanes = array_kernels().lanes;
  void (*run)() = [] { run_multiply_add_chains<Floats<4>>(); };
#ifdef __x86_64__
  if (lanes > 4) run = lanes == 8 ? run_chains_avx2 : run_chains_avx512;
#endif
  return 2.0 * lanes * chain_count * chain_length / measure_min_seconds(run);
}

void print_row(const char* kernel, double amount, double seconds, const char* unit, double peak) {
  std::printf("| %s | %.3f | %.1f %s | %.0f%% |\n", kernel, 1e3 * seconds, amount / seconds / 1e9,
              unit, 100 * amount / seconds / peak);
}

Planes make_noise_planes(Size size) {
  std::minstd_rand random(1);
  Planes planes = make_planes(size);
  for (Plane& plane : planes) {
    for (float& value : plane) value = std::generate_canonical<float, 24>(random);
  }
  return planes;
}

// The split-radix count, which is the lowest known for these lengths.
double count_fft_flops(int n) { return 4 * n * std::log2(n) - 6 * n + 8; }

void report_scoring(const char* title, Size size, int patch_size, int variant, int pair_count,
                    double peak) {
  const PatchImage image(make_noise_planes(size), patch_size, 1);
  const TileKernels& kernels = filter_bank_kernels().variants[variant];
  const int tile_size = kernels.tile_size;
  const int step = tile_size - image.margin(), column_count = divide_up(size.width, step);
  const Tiling tiling{image.view(), step, column_count,
                      column_count * divide_up(size.height, step)};
  Plane scratch({1, static_cast<int>(kernels.scratch_size)});
  Plane spectra({pair_count, 6 * tile_size * tile_size}, 1e-3f), scores(size);
  const std::vector<int> channels(pair_count, 3);
  const double seconds = measure_min_seconds([&] {
    for (int batch = 0; batch * array_kernels().lanes < tiling.count; ++batch) {
      kernels.score_tiles(tiling, batch,
                          {spectra.data(), spectra.data(), channels.data(), pair_count},
                          {scores.data(), size.width}, scratch.data());
    }
  });
  const double per_pair = 22 * tile_size * tile_size +
                          (tile_size + step) * count_fft_flops(tile_size) + 4 * step * step;
  print_row(
      title,
      tiling.count * (3 * (tile_size + 1) * count_fft_flops(tile_size) + pair_count * per_pair),
      seconds, "GFLOP/s", peak);
}

void report_covariance(double peak) {
  const PatchImage image(make_noise_planes({300, 400}), 9, 1);
  const PatchImageView planes = image.view();
  const int step = band_height - 2 * planes.margin, entry_count = 9 * image.patch_size();
  const BandLayout bands{planes, step, round_up(planes.width, array_kernels().lanes),
                         divide_up(planes.height, step)};
  Plane scratch({1, static_cast<int>(cross_correlation_kernels().scratch_size)});
  Plane sums({3 * band_frequency_count, entry_count}, 0.f);
  const double seconds = measure_min_seconds([&] {
    for (int segment = 0; segment * segment_width < bands.count * bands.width; ++segment) {
      cross_correlation_kernels().accumulate_cross_spectra(bands, segment, sums.data(),
                                                           scratch.data());
    }
  });
  const int products = 3 * band_frequency_count - 4;  // the two ends are real
  const double per_column = 3 * count_fft_flops(band_height) + 2 * products * entry_count;
  print_row("density: cross-spectra, 400×300", bands.count * planes.width * per_column, seconds,
            "GFLOP/s", peak);
}

void report_lanczos(double peak) {
  constexpr int n = 243, stride = 272, step_count = 64;
  Plane upper_triangle = std::move(make_noise_planes({n + 3, stride})[0]), basis({n, stride});
  for (int y = 0; y < upper_triangle.height(); ++y) {
    for (int x = 0; x < stride; ++x) upper_triangle(y, x) *= y <= x && x < n;
  }
  Plane scratch({lanczos_scratch_row_count, stride}, 0.f);
  std::vector<float> diagonal(n), off_diagonal(n);
  const LanczosState state{upper_triangle.data(),
                           basis.data(),
                           scratch.data(),
                           stride,
                           {diagonal.data(), off_diagonal.data(), n}};
  const double seconds = measure_min_seconds([&] {
    for (int k = 0; k < step_count; ++k) lanczos_kernels().run_lanczos_step(state, k);
  });
  print_row("density: 64 Lanczos steps, 243×243", 2.0 * step_count * n * (n + step_count), seconds,
            "GFLOP/s", peak);
}

void report_contrast(double peak) {
  constexpr Size size{511, 681};
  constexpr int n = 20, row_count = size.height / n, column_count = size.width / n;
  Planes colors = make_noise_planes(size);
  Plane scratch({1, static_cast<int>(patch_grid_kernels().get_scratch_size(n, n, column_count))}),
      sums({3, n * n});
  const double seconds = measure_min_seconds([&] {
    patch_grid_kernels().compute_scatter_sums(
        {{colors[0].data(), size.width}, n, n, row_count, column_count}, sums.data(),
        scratch.data());
  });
  print_row("contrast: 2DPCA scatter, 681×511, n = 20",
            2.0 * row_count * column_count * n * n * (n + 1), seconds, "GFLOP/s", peak);
  print_row("sRGB to Lab, 681×511", 131.0 * size.pixels(),
            measure_min_seconds([&] { convert_to_lab(colors); }), "GFLOP/s", peak);
}

void report_memory() {
  constexpr Size large{3000, 4000}, small{96, 128};
  // Cycling through these exceeds the caches.
  std::vector<Plane> buffers;
  for (int i = 0; i < 8; ++i) buffers.emplace_back(large, 0.f);
  std::size_t buffer_index = 0;
  const auto get_next_buffer = [&]() -> Plane& { return buffers[buffer_index++ % buffers.size()]; };
  const double bytes = 4.0 * large.pixels();
  const double read_bandwidth = bytes / measure_min_seconds([&] {
                                  optimization_barrier =
                                      !std::memchr(get_next_buffer().data(), 1, 4 * large.pixels());
                                });
  const double downsample_seconds = measure_min_seconds(
      [&] { ImageReader({get_next_buffer().data(), large}).read_premultiplied(small, 1); });
  print_row("downsampling 12 MP of uint8 RGB (against memchr)", 3.0 * large.pixels(),
            downsample_seconds, "GB/s", read_bandwidth);
  const double write_bandwidth = bytes / measure_min_seconds([&] {
                                   std::memset(get_next_buffer().data(), 0, 4 * large.pixels());
                                 });
  const Planes map = make_noise_planes(small);
  print_row("upsampling a map to 12 MP (against memset)", bytes,
            measure_min_seconds([&] { resize_into(map[0], get_next_buffer()); }), "GB/s",
            write_bandwidth);
}

}  // namespace

int main() {
  const double peak = measure_peak_flops();
  std::printf("Kernels on %s, whose multiply-add peak is %.0f GFLOP/s\n\n",
              instruction_set().c_str(), peak / 1e9);
  std::printf("| kernel | ms | rate | fraction of peak |\n|---|---|---|---|\n");
  report_scoring("density: scoring 14 filters, 400×300", {300, 400}, 9, 1, 7, peak);
  report_covariance(peak);
  report_lanczos(peak);
  report_scoring("attention: scoring 76 filters, 128×96", {96, 128}, 5, 0, 38, peak);
  report_contrast(peak);
  report_memory();
}
