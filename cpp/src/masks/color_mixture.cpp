#include "masks/color_mixture.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace popout::detail {
namespace {

// Added to each variance, so that the covariance of a flat color is invertible.
constexpr float noise_variance = 8;
constexpr float empty_component_cost = 1e9f;

Eigen::Vector3d to_vector(Rgba color) { return {1.0 * color.r, 1.0 * color.g, 1.0 * color.b}; }

// Three steps of power iteration, since a split needs only an approximate, unnormalized axis.
Eigen::Vector3d estimate_principal_axis(const Eigen::Matrix3d& covariance) {
  Eigen::Index widest_channel;
  covariance.diagonal().maxCoeff(&widest_channel);
  return covariance * (covariance * (covariance * covariance.col(widest_channel)));
}

}  // namespace

struct ColorMixture::Moments {
  std::int64_t count = 0;
  Eigen::Vector3<std::int64_t> sum{0, 0, 0};
  Eigen::Matrix3<std::int64_t> product =
      Eigen::Matrix3<std::int64_t>::Zero();  // The upper triangle.

  void add(Rgba color) {
    const int value[3] = {color.r, color.g, color.b};
    ++count;
    for (int i = 0; i < 3; ++i) {
      sum[i] += value[i];
      for (int j = i; j < 3; ++j) product(i, j) += value[i] * value[j];
    }
  }
  Eigen::Vector3d compute_mean() const { return sum.cast<double>() / static_cast<double>(count); }
  Eigen::Matrix3d compute_covariance() const {
    const Eigen::Vector3d mean = compute_mean();
    const Eigen::Matrix3d upper =
        product.cast<double>() / static_cast<double>(count) - mean * mean.transpose();
    return upper.selfadjointView<Eigen::Upper>();
  }
  double compute_scatter() const { return count == 0 ? 0 : compute_covariance().trace() * count; }
};

ColorMixture::ColorMixture(const std::vector<Rgba>& samples) {
  std::array<Moments, component_count> clusters{};
  std::array<std::vector<Rgba>, component_count> members{samples};
  for (const Rgba color : samples) clusters[0].add(color);
  for (int new_index = 1; new_index < component_count; ++new_index) {
    const auto widest =
        std::max_element(clusters.begin(), clusters.end(), [](const Moments& a, const Moments& b) {
          return a.compute_scatter() < b.compute_scatter();
        });
    if (widest->compute_scatter() < 1) break;
    const int split_index = static_cast<int>(widest - clusters.begin());
    const Eigen::Vector3d axis = estimate_principal_axis(widest->compute_covariance());
    const double threshold = axis.dot(widest->compute_mean());
    *widest = {};
    for (const Rgba color : std::exchange(members[split_index], {})) {
      const int index = axis.dot(to_vector(color)) > threshold ? new_index : split_index;
      clusters[index].add(color);
      members[index].push_back(color);
    }
  }
  fit(clusters);
}

void ColorMixture::refit(const std::vector<Rgba>& samples) {
  std::array<Moments, component_count> clusters{};
  for (const Rgba color : samples) {
    const ComponentArray costs = compute_component_costs(color);
    clusters[std::min_element(costs.begin(), costs.end()) - costs.begin()].add(color);
  }
  fit(clusters);
}

void ColorMixture::fit(const std::array<Moments, component_count>& clusters) {
  double total = 0;
  for (const Moments& cluster : clusters) total += cluster.count;
  for (int k = 0; k < component_count; ++k) {
    offset_[k] = empty_component_cost;
    if (clusters[k].count == 0) continue;
    const Eigen::Matrix3d covariance =
        clusters[k].compute_covariance() + noise_variance * Eigen::Matrix3d::Identity();
    const Eigen::Matrix3d precision = covariance.inverse();
    const Eigen::Vector3d mean = clusters[k].compute_mean();
    for (int i = 0, term = 0; i < 3; ++i) {
      mean_[i][k] = static_cast<float>(mean[i]);
      for (int j = i; j < 3; ++j) {
        quadratic_form_[term++][k] = static_cast<float>((i == j ? 0.5 : 1) * precision(i, j));
      }
    }
    offset_[k] = static_cast<float>(
        std::log(std::sqrt(covariance.determinant()) * total / clusters[k].count));
  }
}

}  // namespace popout::detail
