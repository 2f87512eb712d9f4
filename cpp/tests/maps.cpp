#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "popout/popout.hpp"
#include "test_images.hpp"

using namespace popout;
using testing::is_in_unit_range;
using testing::make_red_square;

namespace {

const std::function<Map(const ImageView&)> methods[] = {
    [](const ImageView& image) { return subject(image); },
    [](const ImageView& image) { return attention(image); },
    [](const ImageView& image) { return density(image); },
    [](const ImageView& image) { return contrast(image); },
};

float compute_max_abs_error(const Map& a, const Map& b) {
  float max_error = 0;
  for (std::size_t i = 0; i < a.count(); ++i)
    max_error = std::max(max_error, std::abs(a[i] - b[i]));
  return max_error;
}

float get_peak(const Map& map) { return *std::max_element(map.begin(), map.end()); }

}  // namespace

TEST_CASE("each method detects a red square") {
  const Size size{90, 120};
  const auto pixels = make_red_square(size);
  for (const auto& method : methods) {
    const Map map = method({pixels.data(), size});
    // Patch rarity peaks at the corners, and gaze at the center.
    CHECK(std::max(map(33, 43), map(45, 60)) > 0.4f);
    CHECK(map(5, 5) < 0.2f);
  }
}

TEST_CASE("each method stays in [0, 1] for every layout at edge-case sizes") {
  const Layout layouts[] = {Layout::grey, Layout::grey_alpha, Layout::rgb, Layout::bgra};
  for (const Size size :
       {Size{1, 1}, {1, 129}, {131, 1}, {9, 9}, {11, 2311}, {701, 10}, {157, 163}}) {
    for (const Layout layout : layouts) {
      const auto bytes = make_red_square(size, channel_count(layout));
      auto floats = make_red_square<float>(size, channel_count(layout));
      floats[0] = -500;  // outside every standard range, so percentiles set the range
      for (const auto& method : methods) {
        for (const Map& map : {method({bytes.data(), size, layout}),
                               method({floats.data(), size, layout, Element::float32})}) {
          CHECK(is_in_unit_range(map));
          // Maps are multiplied by alpha, which in grey_alpha is about 0.13 on the square.
          if (std::min(size.height, size.width) > 100) CHECK(get_peak(map) > 0.1f);
        }
      }
    }
  }
}

TEST_CASE("each method gives the same map for padded bottom-up BGRA and packed RGB") {
  const Size size{130, 170};
  const int stride = 4 * size.width + 12;
  const auto rgb = make_red_square(size);
  std::vector<std::uint8_t> bgra(size.height * stride, 255);
  for (int i = 0; i < size.pixels(); ++i) {
    std::uint8_t* pixel = &bgra[(size.height - 1 - i / size.width) * stride + i % size.width * 4];
    std::reverse_copy(&rgb[3 * i], &rgb[3 * i] + 3, pixel);
  }
  const ImageView view(&bgra[(size.height - 1) * stride], size, Layout::bgra, Element::uint8,
                       -stride);
  for (const auto& method : methods) {
    CHECK(compute_max_abs_error(method(view), method({rgb.data(), size})) < 1e-6f);
  }
}

TEST_CASE("density and contrast stay in bounds for every patch size") {
  const Size size{53, 71};
  const auto pixels = make_red_square(size);
  for (const int patch_size : {1, 3, 7, 13, 19}) {
    DensityOptions options;
    options.patch_size = patch_size;
    options.scales = {1};
    options.variance = patch_size < 9 ? 1 : 0.9;
    options.center_sigma = std::nullopt;
    const Map map = density({pixels.data(), size}, options);
    CHECK(map(18, 24) > map(2, 2));
  }
  for (const int patch_size : {2, 3, 4, 5, 17, 33}) {
    ContrastOptions options;
    options.patch_sizes = {patch_size};
    const Map map = contrast({pixels.data(), size}, options);
    CHECK(is_in_unit_range(map));
    // The largest size gives two patches, which contrast equally with each other.
    if (patch_size < 33) CHECK(get_peak(map) > 0.9f);
  }
}

TEST_CASE("attention fills a smaller buffer without writing its padding") {
  const Size size{90, 120}, blocks{6, 8};
  const auto pixels = make_red_square(size);
  std::vector<float> buffer(blocks.height * 11, -1);
  attention({pixels.data(), size}, MapView(buffer.data(), blocks, 11));
  const Map full_size_map = attention({pixels.data(), size});
  std::vector<float> expected(buffer.size(), -1);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      float& block = expected[y / 15 * 11 + x / 15];
      block = std::max(block, 0.f) + full_size_map(y, x) / (15 * 15);
    }
  }
  for (std::size_t i = 0; i < buffer.size(); ++i) CHECK(buffer[i] == doctest::Approx(expected[i]));
}

TEST_CASE("density is independent of the thread count") {
  const Size size{600, 800};
  const auto pixels = make_red_square(size);
  DensityOptions serial_options, parallel_options;
  serial_options.work_pixels = parallel_options.work_pixels = std::nullopt;
  serial_options.threads = 1;
  parallel_options.threads = 3;
  const ImageView image(pixels.data(), size);
  CHECK(compute_max_abs_error(density(image, serial_options), density(image, parallel_options)) ==
        0);
}

TEST_CASE("invalid input throws std::invalid_argument with the cause") {
  using doctest::Contains;
  using std::invalid_argument;
  const float pixels[] = {0, 1, NAN, 0};
  float out[4];
  const ImageView top_row(pixels, {1, 2}, Layout::grey, Element::float32);
  DensityOptions even;
  even.patch_size = 8;
  CHECK_THROWS_WITH_AS(density(top_row, even), Contains("patch_size must be odd"),
                       invalid_argument);
  CHECK_THROWS_WITH_AS(subject(ImageView()), Contains("image must not be empty"), invalid_argument);
  CHECK_THROWS_WITH_AS(subject({nullptr, {2, 2}}), Contains("null pointer"), invalid_argument);
  CHECK_THROWS_WITH_AS(contrast({pixels, {2, 2}, Layout::grey, Element::float32}), Contains("NaN"),
                       invalid_argument);
  CHECK_THROWS_WITH_AS(ImageView(pixels, {2, 2}, Layout::rgb, Element::uint8, 2),
                       Contains("row_bytes must be"), invalid_argument);
  CHECK_THROWS_WITH_AS(attention(top_row, MapView(out, {2, 2}, 1)), Contains("out.stride must be"),
                       invalid_argument);
}
