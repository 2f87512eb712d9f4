#include "patches/cross_correlation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "patches/cross_correlation_kernels.hpp"
#include "patches/worker_scratch.hpp"
#include "runtime/array_kernels.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;

// Returns three columns per frequency. Each task sums in float, and the tasks' sums are added in
// order, in double.
MatrixXd compute_cross_spectra(const PatchImage& image, int thread_count) {
  constexpr int max_task_count = 64;  // bounds the memory of `task_sums`
  constexpr double nanoseconds_per_column_and_lag = 10;
  const PatchImageView planes = image.view();
  const int step = band_height - 2 * planes.margin;
  const BandLayout bands{.planes = planes,
                         .step = step,
                         .width = round_up(planes.width, array_kernels().lanes),
                         .count = divide_up(planes.height, step)};
  const std::int64_t column_count = std::int64_t{bands.count} * bands.width;
  const auto segment_count = static_cast<int>(divide_up<std::int64_t>(column_count, segment_width));

  MatrixXd total = MatrixXd::Zero(9 * image.patch_size(), 3 * band_frequency_count);
  Plane task_sums({std::min(segment_count, max_task_count), static_cast<int>(total.size())}, 0.f);
  thread_count = choose_thread_count(
      nanoseconds_per_column_and_lag * column_count * image.patch_size(), thread_count);
  WorkerScratch scratch(thread_count, cross_correlation_kernels().scratch_size);
  parallel_for(task_sums.height(), thread_count, [&](int task, int worker) {
    for (int segment = task; segment < segment_count; segment += task_sums.height()) {
      throw_if_cancelled();
      cross_correlation_kernels().accumulate_cross_spectra(bands, segment, task_sums.row(task),
                                                           scratch[worker]);
    }
  });
  for (int task = 0; task < task_sums.height(); ++task) {
    total += Eigen::MatrixXf::Map(task_sums.row(task), total.rows(), total.cols()).cast<double>();
  }
  return total;
}

}  // namespace

// Few lags are needed, so the inverse transform is a direct sum in double.
MatrixXd compute_cross_correlation(const PatchImage& image, int thread_count) {
  constexpr int nyquist = band_frequency_count - 1;
  const MatrixXd products = compute_cross_spectra(image, thread_count);
  // Each frequency between 0 and `nyquist` also represents its conjugate.
  MatrixXd re(products.rows(), band_frequency_count), im = MatrixXd::Zero(re.rows(), re.cols());
  for (int k = 0; k <= nyquist; ++k) {
    re.col(k) = products.col(3 * k) + products.col(3 * k + 1);
    if (k == 0 || k == nyquist) continue;
    re.col(k) *= 2;
    im.col(k) = 2 * (products.col(3 * k + 2) - products.col(3 * k) + products.col(3 * k + 1));
  }

  std::array<std::complex<double>, band_height> twiddles;
  for (int k = 0; k < band_height; ++k) {
    twiddles[k] = std::polar(0.25 / band_height, 2 * M_PI * k / band_height);
  }
  const int margin = image.margin();
  MatrixXd sums(re.rows(), 2 * margin + 1);
  for (int dy = 0; dy <= margin; ++dy) {
    Eigen::Matrix<double, band_frequency_count, 1> cosines, sines;
    for (int k = 0; k <= nyquist; ++k) {
      cosines[k] = twiddles[k * dy % band_height].real();
      sines[k] = twiddles[k * dy % band_height].imag();
    }
    const Eigen::VectorXd even = re * cosines, odd = im * sines;
    sums.col(margin - dy) = even + odd;
    sums.col(margin + dy) = even - odd;
  }
  return sums;
}

}  // namespace popout::detail
