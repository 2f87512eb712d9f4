// Camera motion is modeled as a flow that is quadratic in x and y, which covers pan, zoom, roll and
// a planar scene.
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "image/statistics.hpp"
#include "video/optical_flow.hpp"

namespace popout::detail::video {
namespace {

constexpr int term_count = 6, sample_step = 4, iteration_count = 6;
// The weight of the image center relative to the edges: a tracked subject may fill the center.
constexpr float center_weight = 0.01f;
// A sample whose residual is this multiple of the median keeps a quarter of its weight.
constexpr float outlier_factor = 1.5f;
// Regularizes the terms that a very narrow image leaves undetermined.
constexpr float ridge = 1e-5f, ridge_epsilon = 1e-12f;

using DesignMatrix = Eigen::Matrix<float, Eigen::Dynamic, term_count>;
using Displacements = Eigen::Matrix<float, Eigen::Dynamic, 2>;
using Coefficients = Eigen::Matrix<float, term_count, 2>;

// Maps a pixel index to [-0.5, 0.5].
float normalize_coordinate(int index, int length) { return (index + 0.5f) / length - 0.5f; }

// Iteratively reweighted least squares, which rejects independently moving objects.
Coefficients fit_quadratic_flow(const FlowField& flow) {
  const auto [height, width] = flow.x.size();
  const int row_count = std::max(1, height / sample_step);
  const int column_count = std::max(1, width / sample_step);
  const int sample_count = row_count * column_count;
  DesignMatrix design(sample_count, term_count);
  Displacements displacements(sample_count, 2);
  Eigen::ArrayXf position_weights(sample_count);
  for (int i = 0; i < sample_count; ++i) {
    const int row = (2 * (i / column_count) + 1) * height / (2 * row_count);
    const int column = (2 * (i % column_count) + 1) * width / (2 * column_count);
    const float x = normalize_coordinate(column, width), y = normalize_coordinate(row, height);
    design.row(i) << 1, x, y, x * x, x * y, y * y;
    displacements.row(i) << flow.x.row(row)[column], flow.y.row(row)[column];
    position_weights[i] = 4 * std::max(x * x, y * y) + center_weight;
  }
  Coefficients coefficients = Coefficients::Zero();
  coefficients.row(0) << compute_median<Eigen::ArrayXf>(displacements.col(0)),
      compute_median<Eigen::ArrayXf>(displacements.col(1));
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    const Displacements residuals = displacements - design.lazyProduct(coefficients);
    const Eigen::ArrayXf squares =
        residuals.col(0).array().square() + residuals.col(1).array().square();
    const float scale = outlier_factor * std::sqrt(compute_median(squares)) + flow_noise_level;
    const Eigen::ArrayXf weights = position_weights / (1 + squares / (scale * scale)).square();
    const DesignMatrix weighted = design.array().colwise() * weights;
    Eigen::Matrix<float, term_count, term_count> normal = weighted.transpose().lazyProduct(design);
    normal.diagonal().array() += ridge * normal(0, 0) + ridge_epsilon;
    coefficients += normal.llt().solve(Coefficients(weighted.transpose().lazyProduct(residuals)));
  }
  return coefficients;
}

// `c` points to the coefficients of 1, x, y, x², xy and y².
PaddedPlane evaluate_quadratic(const float* c, Size size) {
  PaddedPlane plane(size);
  const float step = 1.f / size.width;
  for (int row = 0; row < size.height; ++row) {
    const float y = normalize_coordinate(row, size.height);
    const float constant = c[0] + y * (c[2] + y * c[5]), linear = c[1] + y * c[4], square = c[3];
    float* out = plane.row(row);
    for (int column = 0; column < size.width; ++column) {
      const float x = (column + 0.5f) * step - 0.5f;
      out[column] = constant + x * (linear + x * square);
    }
  }
  plane.fill_border();
  return plane;
}

}  // namespace

FlowField estimate_camera_flow(const FlowField& flow) {
  const Coefficients coefficients = fit_quadratic_flow(flow);
  return {evaluate_quadratic(coefficients.col(0).data(), flow.x.size()),
          evaluate_quadratic(coefficients.col(1).data(), flow.x.size())};
}

}  // namespace popout::detail::video
