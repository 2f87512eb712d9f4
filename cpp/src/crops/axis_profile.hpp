// A map summed onto one axis, and the score of a window on that axis.
#pragma once

#include <array>
#include <vector>

#include "popout/image.hpp"

namespace popout::detail {

// Scores that differ by less than this differ only by rounding.
inline constexpr double score_epsilon = 1e-9;

class AxisProfile {
 public:
  AxisProfile(ConstMapView map, bool is_horizontal);

  // About the fraction of the map's mass between the positions `begin` and `end` in [0, 1], less a
  // cost for cutting through the subject. It is 0 if the map is flat along the axis.
  double score_window(double begin, double end) const;

 private:
  // The integrals of the density times 1, x and x².
  using Moments = std::array<double, 3>;

  int get_bin_count() const { return static_cast<int>(density_.size()); }
  int find_bin(double x) const;
  // From 0 to `x`, which lies in `bin`.
  Moments integrate(int bin, double x) const;
  double get_cut_density(double x) const;

  std::vector<double> density_;       // its mean is 1, or 0 if it is flat
  std::vector<Moments> prefix_sums_;  // up to the start of each bin
};

}  // namespace popout::detail
