#include "metrics/quadrant_histograms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

namespace popout::detail {
namespace {

constexpr std::size_t bin_count = 2 * 256;
constexpr std::uint16_t ignored_bin = bin_count;

// Returns round(centroid of `sums`) + 1, or 0 if all are 0. Ties round to even, as in PySODMetrics.
std::size_t find_centroid_split(const std::vector<std::uint32_t>& sums) {
  std::uint64_t total = 0, moment = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    total += sums[i];
    moment += i * sums[i];
  }
  if (total == 0) return 0;
  const double centroid = static_cast<double>(moment) / static_cast<double>(total);
  return static_cast<std::size_t>(std::nearbyint(centroid)) + 1;
}

class Histogram {
 public:
  void add(const std::uint16_t* bins, std::size_t count) {
    std::size_t i = 0;
    for (; i + block_size < count; i += block_size) {
      // Most of a saliency map is constant, so a constant block is counted with one addition.
      if (std::memcmp(bins + i, bins + i + 1, block_size * sizeof *bins) == 0) {
        copies_[i / block_size % copy_count][bins[i]] += block_size;
        continue;
      }
      for (std::size_t k = 0; k < block_size; ++k) ++copies_[k % copy_count][bins[i + k]];
    }
    for (; i < count; ++i) ++copies_[i % copy_count][bins[i]];
  }

  // Writes the `bin_count` totals to `counts`, and resets the histogram.
  void flush_to(double* counts) {
    std::fill_n(counts, bin_count, 0.0);
    for (auto& copy : copies_) {
      for (std::size_t bin = 0; bin < bin_count; ++bin) counts[bin] += copy[bin];
      copy.fill(0);
    }
  }

 private:
  // Adjacent pixels usually fall in one bin; separate copies avoid store-to-load dependencies.
  static constexpr std::size_t copy_count = 4, block_size = 16;
  std::array<std::array<std::uint32_t, ignored_bin + 1>, copy_count> copies_{};
};

}  // namespace

void compute_quadrant_histograms(const MaskMetricInputs& inputs, double* counts) {
  const std::size_t height = inputs.foreground.size.height, width = inputs.foreground.size.width;
  std::vector<std::uint32_t> row_sums(height), column_sums(width);
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* foreground_row = inputs.foreground.row(y);
    std::uint32_t sum = 0;
    for (std::size_t x = 0; x < width; ++x) {
      const std::uint32_t is_foreground = foreground_row[x] != 0;
      sum += is_foreground;
      column_sums[x] += is_foreground;
    }
    row_sums[y] = sum;
  }
  const std::size_t split_x = find_centroid_split(column_sums);
  const std::array<std::size_t, 3> split_rows{0, find_centroid_split(row_sums), height};

  std::vector<std::uint16_t> bins(width);
  Histogram left, right;
  for (std::size_t half = 0; half < 2; ++half) {
    for (std::size_t y = split_rows[half]; y < split_rows[half + 1]; ++y) {
      const std::uint8_t *saliency_row = inputs.saliency.row(y),
                         *foreground_row = inputs.foreground.row(y);
      for (std::size_t x = 0; x < width; ++x) {
        bins[x] = static_cast<std::uint16_t>(saliency_row[x] | (foreground_row[x] != 0) << 8);
      }
      if (inputs.ignore_mask.data) {
        const std::uint8_t* ignore_row = inputs.ignore_mask.row(y);
        for (std::size_t x = 0; x < width; ++x) bins[x] = ignore_row[x] ? ignored_bin : bins[x];
      }
      left.add(bins.data(), split_x);
      right.add(bins.data() + split_x, width - split_x);
    }
    left.flush_to(counts + 2 * half * bin_count);
    right.flush_to(counts + (2 * half + 1) * bin_count);
  }
}

}  // namespace popout::detail
