#include "crops/window_scores.hpp"

#include "crops/axis_profile.hpp"
#include "maps/saliency_input.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {

std::vector<double> score_windows(ConstMapView crop_map, double length, int position_count) {
  check_unit_interval("length", length);
  const AxisProfile profile(validate_saliency(crop_map), /*horizontal=*/true);
  std::vector<double> scores;
  for (int index = 0; index < position_count; ++index) {
    const double position = position_count > 1 ? index / (position_count - 1.0) : 0.5;
    scores.push_back(
        profile.score_window(position * (1 - length), 1 - (1 - position) * (1 - length)));
  }
  return scores;
}

}  // namespace popout::detail
