// Synthetic test images, and checks of maps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "popout/image.hpp"

namespace popout::testing {

// Returns a red square on noisy gray. The buffer has no padding, so a sanitizer detects any
// overrun.
template <class T = std::uint8_t>
std::vector<T> make_red_square(Size size, int channel_count = 3) {
  std::minstd_rand random(1);
  std::vector<T> pixels(size.pixels() * channel_count);
  auto value = pixels.begin();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const bool is_inside = 3 * y / size.height == 1 && 3 * x / size.width == 1;
      for (int c = 0; c < channel_count; ++c) {
        *value++ = static_cast<T>((is_inside ? (c % 3 == 0 ? 230 : 20) : 120) + random() % 16);
      }
    }
  }
  return pixels;
}

inline bool is_in_unit_range(const Map& map) {
  return std::all_of(map.begin(), map.end(), [](float value) { return value >= 0 && value <= 1; });
}

}  // namespace popout::testing
