#include "maps/postprocess.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/gaussian.hpp"
#include "image/rows.hpp"
#include "image/statistics.hpp"

namespace popout::detail {
namespace {

// The reciprocal of a smaller range could overflow.
constexpr float min_range = 1e-37f;

struct ScoreStatistics {
  MinMax<float> raw_range, weighted_range;  // before and after the center prior
  double raw_sum;
};

// Multiplies `map` by a centered Gaussian whose `center_sigma`, if any, is a fraction of each side
// length. The statistics come from the same pass; `raw_sum` is 0 unless `needs_sum`.
ScoreStatistics apply_center_prior(Plane& map, std::optional<double> center_sigma, bool needs_sum,
                                   int thread_count) {
  const ArrayKernels& kernels = array_kernels();
  const int height = map.height(), width = map.width();
  std::vector<float> vertical, horizontal;
  if (center_sigma) {
    vertical = make_gaussian_window(height, *center_sigma * height);
    horizontal = make_gaussian_window(width, *center_sigma * width);
  }
  std::vector<ScoreStatistics> rows(height);
  for_each_row(map.size(), (center_sigma ? 2 : 1) * cost::pass, thread_count, [&](int y) {
    float* const row = map.row(y);
    rows[y].raw_range = rows[y].weighted_range = kernels.min_max(row, width);
    if (needs_sum) rows[y].raw_sum = kernels.sum(row, width);
    if (!center_sigma) return;
    kernels.multiply(row, horizontal.data(), vertical[y], row, width);
    rows[y].weighted_range = kernels.min_max(row, width);
  });
  const auto merge = [](MinMax<float> a, MinMax<float> b) {
    return MinMax<float>{std::min(a.min_value, b.min_value), std::max(a.max_value, b.max_value)};
  };
  ScoreStatistics total = rows[0];
  for (int y = 1; y < height; ++y) {
    total = {merge(total.raw_range, rows[y].raw_range),
             merge(total.weighted_range, rows[y].weighted_range), total.raw_sum + rows[y].raw_sum};
  }
  return total;
}

}  // namespace

void check_work_pixels(std::optional<std::int64_t> work_pixels) {
  if (work_pixels && *work_pixels < 1) {
    throw_invalid_argument("work_pixels must be at least 1, or None to keep every pixel, got ",
                           *work_pixels);
  }
}

void check_center_sigma(std::optional<double> center_sigma) {
  if (center_sigma) check_positive("center_sigma", *center_sigma);
}

Plane postprocess_scores(std::optional<Plane> scores, Size size, std::optional<double> center_sigma,
                         bool normalize, int thread_count) {
  if (!scores) return Plane(size, 0.f);
  Plane& map = *scores;
  const auto [raw_range, weighted_range, raw_sum] =
      apply_center_prior(map, center_sigma, !normalize, thread_count);
  if (is_flat(raw_range)) return Plane(size, 0.f);
  const auto apply_affine = [&](float shift, float scale, float max_value) {
    for_each_row(size, cost::pass, thread_count, [&](int y) {
      array_kernels().affine(map.row(y), shift, scale, max_value, map.row(y), size.width);
    });
  };
  if (normalize) {
    // Rounding the scale up makes the peak exactly 1.
    const float range = weighted_range.span();
    apply_affine(-weighted_range.min_value,
                 range > min_range ? std::nextafter(1 / range, no_upper_bound) : 0, 1);
  } else {
    apply_affine(0, static_cast<float>(size.pixels() / raw_sum), no_upper_bound);
  }
  return std::move(map);
}

void write_map(ConstMapView map, const ImageReader& reader, bool normalized, MapView out,
               int thread_count) {
  resize_into(map, out, thread_count, normalized ? 1 : no_upper_bound);
  reader.apply_alpha(out, thread_count);
}

}  // namespace popout::detail
