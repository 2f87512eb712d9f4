// The network-based features, on images that a model's square input fits badly.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "popout/popout.hpp"
#include "test_images.hpp"

using namespace popout;
using testing::is_in_unit_range;
using testing::make_red_square;

namespace {

struct Disk {
  int y, x, radius;
};

// A red disk on noisy gray, inside black bars that are `bars` thick.
struct DiskImage {
  DiskImage(Size image_size, Disk disk_geometry, Size bars = {})
      : size(image_size), disk(disk_geometry), pixels(3 * image_size.pixels()) {
    std::minstd_rand random(1);
    auto value = pixels.begin();
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const bool in_bar = std::min(y, size.height - 1 - y) < bars.height ||
                            std::min(x, size.width - 1 - x) < bars.width;
        const bool in_disk = std::hypot(y - disk.y, x - disk.x) < disk.radius;
        for (int c = 0; c < 3; ++c) {
          *value++ = in_bar ? 0 : (in_disk ? (c == 0 ? 230 : 20) : 150) + random() % 16;
        }
      }
    }
  }

  ImageView view() const { return {pixels.data(), size}; }

  Size size;
  Disk disk;
  std::vector<std::uint8_t> pixels;
};

void check_disk_is_found(const DiskImage& image) {
  const int y = image.disk.y, x = image.disk.x, radius = image.disk.radius;
  const Map map = subject(image.view());
  CHECK(map(y, x) > 0.9f);
  const auto area = std::count_if(map.begin(), map.end(), [](float value) { return value > 0.5f; });
  CHECK(area / (M_PI * radius * radius) == doctest::Approx(1).epsilon(0.1));

  const Map gaze = attention(image.view());
  const auto peak = std::max_element(gaze.begin(), gaze.end()) - gaze.begin();
  CHECK(std::hypot(peak / gaze.width() - y, peak % gaze.width() - x) < 1.5 * radius);

  const Box crop = crop_box(image.view(), 1);
  CHECK((crop.top <= y - radius && y + radius <= crop.bottom));
  CHECK((crop.left <= x - radius && x + radius <= crop.right));

  const Map streamed = Stream().update(image.view());
  CHECK(std::equal(map.begin(), map.end(), streamed.begin()));
}

}  // namespace

TEST_CASE("network features find a disk at a large offset in a long image") {
  check_disk_is_found({{1500, 160}, {1210, 70, 40}});
  check_disk_is_found({{120, 700}, {60, 130, 30}});
}

TEST_CASE("network features find a disk inside letterbox bars or a frame") {
  for (const Size bars : {Size{50, 0}, {0, 100}, {20, 20}}) {
    CAPTURE(bars.height);
    check_disk_is_found({{240, 320}, {110, 170, 35}, bars});
  }
}

TEST_CASE("the accurate model finds a disk, with the same map on any thread count") {
  const DiskImage image({150, 200}, {70, 110, 55});
  const Map map = subject(image.view(), {.threads = 1, .model = Model::accurate});
  const auto area = std::ranges::count_if(map, [](float value) { return value > 0.5f; });
  CHECK(area / (M_PI * 55 * 55) == doctest::Approx(1).epsilon(0.1));
  CHECK(std::ranges::equal(map, subject(image.view(), {.threads = 3, .model = Model::accurate})));
}

TEST_CASE("network features stay in bounds at edge-case sizes") {
  for (const Size size : {Size{1, 1}, {1, 5000}, {7, 300}, {300, 7}, {17, 16}}) {
    CAPTURE(size.height);
    CAPTURE(size.width);
    const auto pixels = make_red_square(size);
    const ImageView image(pixels.data(), size);
    CHECK(is_in_unit_range(subject(image)));
    CHECK(is_in_unit_range(attention(image)));
    CHECK(is_in_unit_range(crop_map(image)));
    const Box crop = crop_box(image, 1);
    const int side_length = std::min(size.height, size.width);
    CHECK(Size{crop.height(), crop.width()} == Size{side_length, side_length});
    CHECK((0 <= crop.left && crop.right <= size.width));
    CHECK((0 <= crop.top && crop.bottom <= size.height));
    Stream stream;
    for (int i = 0; i < 2; ++i) CHECK(is_in_unit_range(stream.update(image)));
  }
}

TEST_CASE("subject supports any work_pixels and output size") {
  const DiskImage image({150, 333}, {70, 200, 40});
  for (const auto work_pixels : {std::optional<std::int64_t>(1), {3000}, {50'000}, {}}) {
    for (const Size size : {Size{1, 1}, {30, 999}, {150, 333}, {451, 50}}) {
      Map map(size);
      subject(image.view(), map, {work_pixels, 2});
      CHECK(is_in_unit_range(map));
      if (work_pixels != 1 && size.height > 1) {
        CHECK(map(70 * size.height / 150, 200 * size.width / 333) > 0.9f);
      }
    }
  }
}
