#include "popout/stream.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "test_images.hpp"

using namespace popout;
using testing::is_in_unit_range;
using testing::make_red_square;

namespace {

const Stream::Options methods[] = {SubjectOptions{}, AttentionOptions{}, DensityOptions{},
                                   ContrastOptions{}};

bool are_equal(const Map& a, const Map& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

}  // namespace

TEST_CASE("Stream::update equals the still map for a static scene") {
  const Size size{150, 200};
  const auto pixels = make_red_square(size);
  const ImageView frame(pixels.data(), size);
  Stream stream;
  for (int i = 0; i < 3; ++i) {
    CHECK(are_equal(stream.update(frame), subject(frame)));
    CHECK(stream.new_scene() == (i == 0));
  }
  stream.reset();
  stream.update(frame);
  CHECK(stream.new_scene());
}

TEST_CASE("Stream::update follows a pan at edge-case sizes with varying output sizes") {
  for (const Size size : {Size{1, 1}, {1, 900}, {900, 1}, {2, 3}, {3, 130}, {37, 53}, {131, 173}}) {
    const Size scene{size.height + 8, size.width + 8};
    const auto pixels = make_red_square(scene);
    for (const Stream::Options& options : methods) {
      Stream stream(options);
      for (int i = 0; i < 4; ++i) {
        const ImageView frame(&pixels[3 * i * (scene.width + 2)], size, Layout::rgb, Element::uint8,
                              3 * scene.width);
        Map map(i < 2 ? size : Size{size.height + 5, 2 * size.width});
        stream.update(frame, map);
        CHECK(is_in_unit_range(map));
        if (i > 0 && size.height > 30 && size.width > 30) CHECK_FALSE(stream.new_scene());
      }
    }
  }
}

TEST_CASE("Stream preserves its state after invalid input and a move") {
  const Size size{60, 80};
  const auto pixels = make_red_square(size);
  const ImageView frame(pixels.data(), size);
  Stream stream;
  stream.update(frame);
  CHECK_THROWS_AS(stream.update(ImageView{}), std::invalid_argument);
  CHECK_THROWS_AS(stream.update(frame, MapView{}), std::invalid_argument);
  Stream moved = std::move(stream);
  moved.update(frame);
  CHECK_FALSE(moved.new_scene());

  AttentionOptions invalid;
  invalid.blur = -1;
  CHECK_THROWS_AS(Stream{invalid}, std::invalid_argument);
}

TEST_CASE("Stream::cutout follows a pan at edge-case sizes, and writes to the frame's memory") {
  CompositeOptions options;
  options.background = Rgb{0, 0, 255};
  for (const Size size : {Size{1, 1}, {1, 90}, {90, 1}, {2, 3}, {16, 32}, {17, 33}, {131, 173}}) {
    const Size scene{size.height + 20, size.width + 20};
    const auto pixels = make_red_square(scene);
    Stream stream, in_place_stream;
    for (int i = 0; i < 4; ++i) {
      Raster<Rgb> buffer(size);
      for (int y = 0; y < size.height; ++y) {
        std::memcpy(buffer.row(y), &pixels[3 * ((y + 3 * i) * scene.width + 6 * i)],
                    3 * size.width);
      }
      const ImageView frame(buffer.data(), size);
      const Raster<Rgba> expected = stream.cutout(frame, options);
      in_place_stream.cutout(frame, RasterView<Rgb>(buffer), options);
      CHECK(std::equal(buffer.begin(), buffer.end(), expected.begin(), [](Rgb a, Rgba b) {
        return a.r == b.r && a.g == b.g && a.b == b.b && b.a == 255;
      }));
    }
  }
}

TEST_CASE("Stream::cutout rejects a buffer of the wrong size or without alpha") {
  const Size size{60, 80};
  const auto pixels = make_red_square(size);
  const ImageView frame(pixels.data(), size);
  Raster<Rgba> narrow({60, 79});
  Raster<Rgb> opaque(size);
  Stream stream;
  CHECK_THROWS_AS(stream.cutout(frame, RasterView<Rgba>(narrow)), std::invalid_argument);
  CHECK_THROWS_AS(stream.cutout(frame, RasterView<Rgb>(opaque), {}), std::invalid_argument);
}
