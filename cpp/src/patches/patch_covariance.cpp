// The sum over all patches of the product of two patch elements is a sum over a window of the
// padded image. Shifting both elements by one pixel shifts that window, which adds one line and
// removes another. So one cross-correlation of the image, and the products within the four border
// strips, give every sum.
#include "patches/patch_covariance.hpp"

#include <algorithm>

#include "patches/cross_correlation.hpp"
#include "patches/patch_covariance_kernels.hpp"
#include "runtime/array_kernels.hpp"
#include "runtime/cancellation.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;

// A border strip of thickness `margin`. `values` has one row per step along the border, which
// contains the 3·`margin` interleaved values across it.
struct BorderStrip {
  static BorderStrip from_rows(const PatchImage& image, int top) {
    BorderStrip strip(image.size().width, image.margin());
    if (strip.values.empty()) return strip;
    array_kernels().transpose({image.row(0, top), strip.values.height()}, strip.values.width(),
                              strip.values.height(), {strip.values.data(), strip.values.width()});
    return strip;
  }

  static BorderStrip from_columns(const PatchImage& image, int left) {
    BorderStrip strip(image.size().height, image.margin());
    for (int y = 0; y < strip.values.height(); ++y) {
      for (int c = 0; c < 3; ++c) {
        const float* row = image.row(c, y) + left;
        for (int x = 0; x < image.margin(); ++x) strip.values(y, 3 * x + c) = row[x];
      }
    }
    return strip;
  }

  BorderStrip(int step_count, int margin)
      : values({step_count + margin, 3 * margin}), length(step_count) {}

  // Element (lag·width + b, a) is the sum of values(t, a)·values(t + lag, b) over t < `length`.
  MatrixXd compute_lagged_products() const {
    constexpr int chunk_size = 256;  // bounds the rounding error of a float sum
    const int width = values.width(), lagged_width = width * (width / 3 + 1);
    MatrixXd total = MatrixXd::Zero(lagged_width, width);
    Eigen::MatrixXf chunk_sums(lagged_width, width);
    for (int t = 0; t < length && width > 0; t += chunk_size) {
      throw_if_cancelled();
      array_kernels().product({values.row(t), 1}, width, {values.row(t), width},
                              {chunk_sums.data(), lagged_width}, width,
                              std::min(chunk_size, length - t), lagged_width);
      total += chunk_sums.cast<double>();
    }
    return total;
  }

  Plane values;
  int length;
};

// Writes the `sums` that pair an element of the patch's left column with any other element: in the
// lower triangle, and also in the upper triangle if both are in the same patch row.
void sum_left_column(const PatchImage& image, int thread_count, MatrixXd& sums) {
  const int p = image.patch_size(), margin = image.margin();
  const MatrixXd correlation = compute_cross_correlation(image, thread_count);
  const MatrixXd top = BorderStrip::from_rows(image, 0).compute_lagged_products();
  const MatrixXd bottom =
      BorderStrip::from_rows(image, image.size().height).compute_lagged_products();
  for (int dy = -margin; dy <= margin; ++dy) {
    const int first = std::max(0, -dy), last = margin - std::max(0, dy);
    for (int dx = 0; dx < p; ++dx) {
      for (int channel_pair = 0; channel_pair < 9; ++channel_pair) {
        const int c = channel_pair / 3, d = channel_pair % 3;
        const auto line = [&](const MatrixXd& strip, int y) {
          return strip(3 * (dx * margin + y + dy) + d, 3 * y + c);
        };
        double window = correlation(9 * dx + channel_pair, margin + dy);
        for (int y = first; y < last; ++y) window -= line(bottom, y);
        for (int y = first; y <= last; ++y) {
          const int index = 3 * p * y + c, other_index = 3 * (p * (y + dy) + dx) + d;
          sums(std::max(index, other_index), std::min(index, other_index)) = window;
          if (dy == 0) sums(std::min(index, other_index), std::max(index, other_index)) = window;
          if (y < last) window += line(bottom, y) - line(top, y);
        }
      }
    }
  }
}

// Writes the rest of the lower triangle of `sums` by shifting each window to the right.
void slide_right(const PatchImage& image, MatrixXd& sums) {
  const BorderStrip left = BorderStrip::from_columns(image, 0);
  const BorderStrip right = BorderStrip::from_columns(image, image.size().width);
  MatrixXd increments = right.compute_lagged_products() - left.compute_lagged_products();
  const auto get_strip_rows = [&](const BorderStrip& strip, int first) -> Eigen::VectorXd {
    return Eigen::VectorXf::Map(strip.values.row(first), image.margin() * strip.values.width())
        .cast<double>();
  };
  patch_covariance_kernels().slide_right(
      sums.data(), image.patch_size(), increments.data(),
      {get_strip_rows(right, right.length).data(), get_strip_rows(right, 0).data(),
       get_strip_rows(left, left.length).data(), get_strip_rows(left, 0).data()});
}

Eigen::VectorXd compute_patch_mean(const PatchImage& image) {
  const int p = image.patch_size();
  const int height = image.size().height, width = image.size().width;
  Eigen::VectorXd sums(image.dimension_count());
  for (int c = 0; c < 3; ++c) {
    // Adds `sign` times the sum over image row `y` to `window`, for each patch column.
    const auto add_row_sums = [&](int y, double sign, Eigen::VectorXd& window) {
      const float* row = image.row(c, y);
      double line = image.get_row_sum(c, y);
      for (int x = 0; x < p; ++x) {
        if (x > 0) line += 1.0 * row[x - 1 + width] - row[x - 1];
        window[x] += sign * line;
      }
    };
    Eigen::VectorXd window = Eigen::VectorXd::Zero(p);
    for (int y = 0; y < height; ++y) add_row_sums(y, 1, window);
    for (int y = 0; y < p; ++y) {
      if (y > 0) {
        add_row_sums(y - 1 + height, 1, window);
        add_row_sums(y - 1, -1, window);
      }
      for (int x = 0; x < p; ++x) sums[3 * (p * y + x) + c] = window[x];
    }
  }
  return sums / static_cast<double>(image.size().pixels());
}

}  // namespace

MeanAndCovariance compute_patch_statistics(const PatchImage& image, int thread_count) {
  const int count = image.dimension_count();
  MeanAndCovariance statistics{compute_patch_mean(image), MatrixXd(count, count)};
  MatrixXd& matrix = statistics.covariance;
  sum_left_column(image, thread_count, matrix);
  slide_right(image, matrix);
  const double scale = 1 / static_cast<double>(image.size().pixels());
  patch_covariance_kernels().subtract_mean_product(matrix.data(), count, scale,
                                                   statistics.mean.data());
  return statistics;
}

}  // namespace popout::detail
