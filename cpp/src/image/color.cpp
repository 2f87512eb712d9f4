#include "image/color.hpp"

#include <Eigen/Eigenvalues>
#include <vector>

#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

constexpr std::int64_t chunk_size = 1 << 16;

// Runs task(channel pointers, pixel count, chunk index) for each chunk of `colors`.
template <class Colors, class Task>
void for_each_chunk(Colors& colors, double nanoseconds_per_pixel, int thread_count, Task task) {
  using Value = std::remove_pointer_t<decltype(colors[0].data())>;
  const std::int64_t count = colors[0].size().pixels();
  parallel_for_chunks(count, chunk_size,
                      choose_thread_count(nanoseconds_per_pixel * count, thread_count),
                      [&](std::int64_t begin, std::int64_t end) {
                        const ChannelPointers<Value> chunk{
                            {&colors[0][begin], &colors[1][begin], &colors[2][begin]}};
                        task(chunk, end - begin, begin / chunk_size);
                      });
}

}  // namespace

void convert_to_lab(Planes& colors, int thread_count) {
  for_each_chunk(colors, 2 * cost::heavy_pass, thread_count, [](auto chunk, auto count, auto) {
    color_kernels().convert_to_lab(chunk, count);
  });
}

ColorAxes compute_principal_axes(const Planes& colors, int thread_count) {
  // Moments about a color of the image have less cancellation than moments about zero.
  const int y = colors[0].height() / 2, x = colors[0].width() / 2;
  const Eigen::Vector3f origin(colors[0](y, x), colors[1](y, x), colors[2](y, x));
  const std::int64_t pixel_count = colors[0].size().pixels();
  std::vector<ColorSums> sums(divide_up(pixel_count, chunk_size));
  for_each_chunk(colors, 3 * cost::pass, thread_count, [&](auto chunk, auto count, auto index) {
    sums[index] = color_kernels().sum_moments(chunk, origin.data(), count);
  });

  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
  for (const ColorSums& chunk : sums) {
    mean += Eigen::Vector3d(chunk.first) / pixel_count;
    covariance += Eigen::Matrix3d(&chunk.second[0][0]) / pixel_count;
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(covariance - mean * mean.transpose());

  ColorAxes axes{};
  for (int i = 0; i < 3; ++i) {
    const Eigen::Vector3d axis = solver.eigenvectors().col(2 - i);
    const double sign = axis.maxCoeff() >= -axis.minCoeff() ? 1 : -1;
    for (int c = 0; c < 3; ++c) axes.rotation.matrix[i][c] = static_cast<float>(sign * axis[c]);
    axes.rotation.origin[i] = static_cast<float>(origin[i] + mean[i]);
    axes.variances[i] = std::max(solver.eigenvalues()[2 - i], 0.0);
  }
  return axes;
}

ColorTransform ColorAxes::make_whitening_transform(double epsilon) const {
  ColorTransform scaled = rotation;
  for (int i = 0; i < 3; ++i) {
    for (float& entry : scaled.matrix[i])
      entry /= static_cast<float>(std::sqrt(variances[i] + epsilon));
  }
  return scaled;
}

void transform_colors(Planes& colors, const ColorTransform& transform, int thread_count) {
  for_each_chunk(colors, 3 * cost::pass, thread_count, [&](auto chunk, auto count, auto) {
    color_kernels().transform(chunk, transform, count);
  });
}

}  // namespace popout::detail
