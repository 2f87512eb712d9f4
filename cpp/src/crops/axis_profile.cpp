#include "crops/axis_profile.hpp"

#include <algorithm>

namespace popout::detail {
namespace {

// Saliency at the window's edge has this much less weight than at its center, which centers a
// subject that is smaller than the window.
constexpr double edge_discount = 0.06;
// A cut through the subject costs as much as losing a strip of this fraction of the window.
constexpr double cut_cost = 0.02;

}  // namespace

AxisProfile::AxisProfile(ConstMapView map, bool is_horizontal)
    : density_(is_horizontal ? map.size.width : map.size.height) {
  for (int y = 0; y < map.size.height; ++y) {
    const float* row = map.row(y);
    if (is_horizontal) {
      for (int x = 0; x < map.size.width; ++x) density_[x] += row[x];
    } else {
      double sum = 0;
      for (int x = 0; x < map.size.width; ++x) sum += row[x];
      density_[y] = sum;
    }
  }
  double total = 0;
  for (const double value : density_) total += value;
  const int bin_count = get_bin_count();
  const auto [min_value, max_value] = std::minmax_element(density_.begin(), density_.end());
  const double scale = *max_value - *min_value > score_epsilon * *max_value ? bin_count / total : 0;
  for (double& value : density_) value *= scale;
  prefix_sums_.push_back({});
  for (int bin = 0; bin + 1 < bin_count; ++bin)
    prefix_sums_.push_back(integrate(bin, (bin + 1.0) / bin_count));
}

double AxisProfile::score_window(double begin, double end) const {
  const Moments low = integrate(find_bin(begin), begin), high = integrate(find_bin(end), end);
  const double mass = high[0] - low[0], center = (begin + end) / 2, length = end - begin;
  const double central_moment =
      high[2] - low[2] - 2 * center * (high[1] - low[1]) + center * center * mass;
  // The bounds limit the rounding error of a very short window.
  const double edge_mass = std::min(std::max(4 * central_moment / (length * length), 0.0), mass);
  return mass - edge_discount * edge_mass -
         cut_cost * length * (get_cut_density(begin) + get_cut_density(end));
}

int AxisProfile::find_bin(double x) const {
  return std::min(static_cast<int>(x * get_bin_count()), get_bin_count() - 1);
}

AxisProfile::Moments AxisProfile::integrate(int bin, double x) const {
  const double start = 1.0 * bin / get_bin_count(), mass = density_[bin] * (x - start);
  return {prefix_sums_[bin][0] + mass, prefix_sums_[bin][1] + mass * (x + start) / 2,
          prefix_sums_[bin][2] + mass * (x * x + x * start + start * start) / 3};
}

// Only density above the mean counts as subject, and the image's own border cuts nothing.
double AxisProfile::get_cut_density(double x) const {
  return x <= 0 || x >= 1 ? 0 : std::max(density_[find_bin(x)] - 1, 0.0);
}

}  // namespace popout::detail
