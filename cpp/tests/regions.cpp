#include "popout/regions.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <vector>

#include "masks/min_cut.hpp"

using namespace popout;

namespace {

constexpr Size image_size{601, 403};
constexpr Box subject_box{150, 200, 300, 400};

bool is_in_subject(int y, int x) {
  return x >= subject_box.left && x < subject_box.right && y >= subject_box.top &&
         y < subject_box.bottom;
}

// A red block on green, with its bytes in BGRA order.
Raster<Rgba> make_test_image() {
  Raster<Rgba> pixels(image_size);
  for (int y = 0; y < image_size.height; ++y) {
    for (int x = 0; x < image_size.width; ++x) {
      pixels(y, x) = is_in_subject(y, x) ? Rgba{40, 30, 210, 255} : Rgba{70, 130, 50, 255};
    }
  }
  return pixels;
}

}  // namespace

TEST_CASE("MinCut finds the minimum energy of a ring") {
  constexpr int node_count = 10;
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    int terminal_capacities[node_count], edge_capacities[node_count];
    detail::MinCut graph(node_count);
    for (int i = 0; i < node_count; ++i) {
      graph.set_terminal_capacity(i + 1,
                                  terminal_capacities[i] = static_cast<int>(random() % 21) - 10);
      graph.add_edge(i + 1, 0, (i + 1) % node_count + 1, edge_capacities[i] = random() % 12);
    }
    const auto compute_energy = [&](int labeling) {
      int total = 0;
      for (int i = 0; i < node_count; ++i) {
        const int label = labeling >> i & 1, next = labeling >> (i + 1) % node_count & 1;
        total += (label ^ next) * edge_capacities[i] - label * terminal_capacities[i];
      }
      return total;
    };
    graph.solve();
    int solution = 0, min_energy = 0;
    for (int i = 0; i < node_count; ++i) solution |= graph.is_on_source_side(i + 1) << i;
    for (int labeling = 0; labeling < 1 << node_count; ++labeling)
      min_energy = std::min(min_energy, compute_energy(labeling));
    CHECK(compute_energy(solution) == min_energy);
  }
}

TEST_CASE("mask fills a padded buffer without writing the padding") {
  const Raster<Rgba> pixels = make_test_image();
  const ImageView image(pixels.data(), image_size, Layout::bgra);
  Mask padded({image_size.height, image_size.width + 5}, 7);
  mask(image, MaskView(padded.data(), image_size, padded.width()));
  int mismatch_count = 0;
  for (int y = 0; y < padded.height(); ++y) {
    for (int x = 0; x < padded.width(); ++x) {
      mismatch_count += padded(y, x) != (x < image_size.width ? is_in_subject(y, x) : 7);
    }
  }
  CHECK(mismatch_count == 0);
  CHECK_THROWS_AS(mask(image, padded), std::invalid_argument);
}

TEST_CASE("cutout gives RGBA from BGRA") {
  const Raster<Rgba> pixels = make_test_image();
  CutoutOptions options;
  options.trim = true;
  const Raster<Rgba> cut = cutout({pixels.data(), image_size, Layout::bgra}, options);
  CHECK(cut.size() == Size{subject_box.height(), subject_box.width()});
  CHECK(std::all_of(cut.begin(), cut.end(), [](Rgba p) { return p.r == 210 && p.a == 255; }));
}

TEST_CASE("cutout and compute_matte fill padded buffers") {
  const Raster<Rgba> pixels = make_test_image();
  const ImageView image(pixels.data(), image_size, Layout::bgra);
  const Size padded_size{image_size.height, image_size.width + 1};
  Raster<Rgb> rgb(padded_size, {7, 7, 7});
  const RasterView<Rgb> out(rgb.data(), image_size, rgb.width());
  CutoutOptions options;
  options.model = Model::fast;
  CHECK_THROWS_AS(cutout(image, out, options), std::invalid_argument);
  options.background = Rgb{1, 2, 3};
  double confidence = 0;
  cutout(image, out, options, &confidence);
  CHECK(confidence > 0.9);
  Mask alpha(padded_size, 7);
  compute_matte(image, MaskView(alpha.data(), image_size, alpha.width()),
                {{}, {}, {}, {}, Model::fast});
  int mismatch_count = 0;
  for (int y = 0; y < rgb.height(); ++y) {
    for (int x = 0; x < rgb.width(); ++x) {
      const bool is_padding = x == image_size.width;
      mismatch_count += rgb(y, x).r != (is_padding ? 7 : is_in_subject(y, x) ? 210 : 1);
      mismatch_count += alpha(y, x) != (is_padding ? 7 : 255 * is_in_subject(y, x));
    }
  }
  CHECK(mismatch_count == 0);
  options.trim = true;
  CHECK_THROWS_AS(cutout(image, out, options), std::invalid_argument);
}

TEST_CASE("cutout fits a subject recovered by keep to the canvas") {
  const Raster<Rgba> pixels = make_test_image();
  const float zero_saliency = 0;
  CutoutOptions options;
  options.saliency = ConstMapView(&zero_saliency, {1, 1});
  options.keep = {{220, 290, 230, 300}};
  options.size = Size{100, 120};
  options.margin = 0.1;
  const Raster<Rgba> cut = cutout({pixels.data(), image_size, Layout::bgra}, options);
  REQUIRE(cut.size() == *options.size);
  CHECK(std::count_if(cut.begin(), cut.end(), [](Rgba p) { return p.a != 0; }) == 80 * 60);
  CHECK((cut(10, 30).a == 255 && cut(89, 89).r == 210));
}

TEST_CASE("crop_box, focal_point and regions locate the subject") {
  const Raster<Rgba> pixels = make_test_image();
  const ImageView image(pixels.data(), image_size, Layout::bgra);
  const Box crop = crop_box(image, 1.5);
  CHECK(crop.height() == 269);
  CHECK((crop.top <= subject_box.top && crop.bottom >= subject_box.bottom));
  CHECK(focal_point(image).x == doctest::Approx(225.0 / 403).epsilon(0.02));
  const std::vector<Region> actual = regions(image);
  REQUIRE(actual.size() == 1);
  CHECK(std::abs(actual[0].box.left - subject_box.left) <= 4);
  CHECK_THROWS_AS(crop_box(image, 0), std::invalid_argument);
}

TEST_CASE("results stay in bounds for noise images of edge-case sizes") {
  std::mt19937 random(2);
  for (const Size size : {Size{1, 1}, {1, 5000}, {20'001, 1}, {2, 3}, {9, 700}, {131, 257}}) {
    Raster<Rgba> pixels(size);
    const auto make_random_byte = [&] { return static_cast<std::uint8_t>(random()); };
    for (Rgba& pixel : pixels)
      pixel = {make_random_byte(), make_random_byte(), make_random_byte(), make_random_byte()};
    const ImageView image(pixels.data(), size, Layout::rgba);
    // Exactly sized, so that a sanitizer sees any read past the caller's map.
    std::vector<float> values(7 * 5);
    for (float& value : values) value = make_random_byte();
    const ConstMapView flipped_map(values.data() + 6 * 5, {7, 5}, -5);
    for (const auto& saliency : {std::optional<ConstMapView>(), std::optional(flipped_map)}) {
      // A long image takes up to 39 passes, which is too slow for the accurate model here.
      const Model model = size == Size{2, 3} ? Model::accurate : Model::fast;
      const Mask labels = mask(image, {.saliency = saliency, .threads = 2, .model = model});
      CHECK(*std::max_element(labels.begin(), labels.end()) <= 1);
      CutoutOptions flattened{saliency, Rgb{1, 2, 3}, false, 2};
      const std::vector<Box> keep{{0, 0, 3, 2}}, remove{{size.width / 2, 0, size.width, 70}};
      CutoutOptions on_canvas{saliency, {}, false, 2, keep, remove, Size{33, 17}, 0.1};
      flattened.model = on_canvas.model = model;
      CHECK(cutout(image, flattened)[0].a == 255);
      CHECK(cutout(image, on_canvas).width() == 17);
      std::vector<Box> boxes{crop_box(image, 0.7, {saliency, {{-5, -5, 1, 1}}, true, 1})};
      for (const Region& region : regions(image, {saliency, 0.5, 0, 1}))
        boxes.push_back(region.box);
      for (const Box box : boxes) {
        CHECK((0 <= box.left && box.left < box.right && box.right <= size.width));
        CHECK((0 <= box.top && box.top < box.bottom && box.bottom <= size.height));
      }
    }
  }
}
