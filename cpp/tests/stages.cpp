#include "popout/stages.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

using namespace popout;
using namespace popout::stages;
using doctest::Approx;

namespace {

// Exactly sized, so that AddressSanitizer reports any read past the end.
std::vector<float> make_random_values(int count) {
  std::minstd_rand random(1);
  std::vector<float> values(count);
  for (float& value : values) value = std::generate_canonical<float, 24>(random);
  return values;
}

double compute_mean(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

}  // namespace

TEST_CASE("unfold_patches reflects the border") {
  const float pixels[] = {1, 2, 3, 4, 5, 6};
  const Raster<float> patches = unfold_patches({pixels, {2, 3}}, 3);
  REQUIRE(patches.size() == Size{6, 9});
  CHECK(std::vector(patches.row(0), patches.row(1)) ==
        std::vector<float>{5, 4, 5, 2, 1, 2, 5, 4, 5});
}

TEST_CASE("compute_patch_pca equals compute_pca of unfold_patches") {
  for (const int channel_count : {1, 3, 4}) {
    const std::vector<float> pixels = make_random_values(13 * 19 * channel_count);
    const FloatImageView image{pixels.data(), {13, 19}, channel_count};
    const Raster<float> patches = unfold_patches(image, 3);
    const Pca expected = compute_pca(patches), actual = compute_patch_pca(image, 3);
    REQUIRE(actual.variances.size() == expected.variances.size());
    CHECK(actual.variances[0] == Approx(expected.variances[0]));
    CHECK(actual.mean.back() == Approx(expected.mean.back()));
    // Each whitened component has unit variance.
    CHECK(compute_mean(compute_mahalanobis(patches, actual)) ==
          Approx(actual.variances.size()).epsilon(1e-4));
  }
}

TEST_CASE("stages accept row-major and column-major matrices of any size") {
  for (const auto [count, dimension] : {Size{61, 1}, Size{250, 17}, Size{3, 49}}) {
    const std::vector<float> values = make_random_values(count * dimension);
    for (const MatrixView samples : {MatrixView(values.data(), count, dimension),
                                     MatrixView(values.data(), count, dimension, 1, count)}) {
      const Pca pca = compute_pca(samples, 0.8);
      CHECK(compute_mean(compute_mahalanobis(samples, pca)) ==
            Approx(pca.variances.size()).epsilon(1e-4));
      // With equal weights, the mean squared distance is twice the total variance.
      const std::vector<double> variances = compute_pca(samples, 1).variances;
      CHECK(compute_mean(compute_local_contrast(samples, samples, 1e6)) ==
            Approx(2 * std::accumulate(variances.begin(), variances.end(), 0.0)).epsilon(1e-4));
    }
  }
}

TEST_CASE("project_2dpca preserves distances when it keeps all variance") {
  for (const Size size : {Size{1, 1}, Size{33, 2}, Size{5, 19}}) {
    const int area = size.height * size.width;
    const std::vector<float> values = make_random_values(21 * area);
    const Projection2d result = project_2dpca({values.data(), 21, area}, size, 1);
    REQUIRE(result.features.size() == Size{21, area});
    CHECK(result.left_projection.size() == Size{size.height, size.height});
    double expected = 0, actual = 0;
    for (int i = 0; i < area; ++i) {
      expected += std::pow(values[i] - values[20 * area + i], 2);
      actual += std::pow(result.features(0, i) - result.features(20, i), 2);
    }
    CHECK(actual == Approx(expected).epsilon(1e-4));
  }
}

TEST_CASE("compute_normalized_cut separates distant groups") {
  std::vector<float> values = make_random_values(1100);
  for (int i = 0; i < 1100; i += 2) values[i] += 20;
  for (const bool exact : {false, true}) {
    const std::vector<int> labels = compute_normalized_cut({values.data(), 1100, 1}, 2, exact);
    int match_count = 0;
    for (int i = 0; i < 1100; ++i) match_count += labels[i] == (labels[0] + i) % 2;
    CHECK(match_count == 1100);
  }
}

TEST_CASE("stages reject invalid views") {
  const float values[8] = {};
  CHECK_THROWS_AS(compute_pca({nullptr, 2, 2}), std::invalid_argument);
  CHECK_THROWS_AS(compute_pca({values, 0, 2}), std::invalid_argument);
  CHECK_THROWS_AS(compute_pca({values, 2, 2, 4, 2}), std::invalid_argument);
  CHECK_THROWS_AS(unfold_patches({nullptr, {2, 2}}, 1), std::invalid_argument);
  CHECK_THROWS_AS(unfold_patches({values, {2, 2}, 0}, 1), std::invalid_argument);
  CHECK_THROWS_AS(compute_mahalanobis({values, 2, 4}, Pca{}), std::invalid_argument);
  CHECK_THROWS_AS(project_2dpca({values, 2, 4}, {3, 3}), std::invalid_argument);
}
