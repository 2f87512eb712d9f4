#include "masks/matte.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "image/statistics.hpp"
#include "masks/edge_softness.hpp"

using namespace popout;
using namespace popout::detail;

namespace {

// Rises from 0 to 1 over `width` pixels, around the middle column.
Map make_ramp(Size size, double width) {
  Map ramp(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      ramp(y, x) = linear_step(x + 0.5, (size.width - width) / 2, (size.width + width) / 2);
    }
  }
  return ramp;
}

}  // namespace

TEST_CASE("estimate_edge_softness is 0 for a sharp contour and 1 for a gradual one") {
  CHECK(compute_min_max(estimate_edge_softness(make_ramp({96, 96}, 1))).max_value == 0);
  CHECK(estimate_edge_softness(make_ramp({96, 96}, 6))(6, 6) == 1);
}

TEST_CASE("apply_matte recovers a wide transition only where softness is high") {
  const Map alpha = make_ramp({700, 700}, 16);
  Mask labels(alpha.size());
  std::transform(alpha.begin(), alpha.end(), labels.begin(),
                 [](float value) { return value > 0.5f; });
  const auto compute_max_error = [&](float softness) {
    Raster<Rgba> image(alpha.size());
    std::transform(alpha.begin(), alpha.end(), image.begin(), [](float value) {
      return Rgba{static_cast<std::uint8_t>(std::lround(250 * value)), 40, 90, 255};
    });
    apply_matte(labels, Map({1, 1}, softness), false, image, 2);
    float max_error = 0;
    for (std::size_t i = 0; i < image.count(); ++i) {
      max_error = std::max(max_error, std::abs(image[i].a / 255.f - alpha[i]));
    }
    return max_error;
  };
  CHECK(compute_max_error(1) < 0.12);
  CHECK(compute_max_error(0) > 0.25);
}
