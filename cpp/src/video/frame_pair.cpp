// Errors are mean absolute color differences in [0, 1], and speeds are in pixels per frame.
#include "video/frame_pair.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "image/resample.hpp"
#include "image/statistics.hpp"
#include "video/optical_flow.hpp"
#include "video/scene_cut.hpp"

namespace popout::detail::video {
namespace {

// The flow confidence is 1 up to an error of error_tolerance + median_error_factor × the median
// error, and 0 from three times that.
constexpr float error_tolerance = 0.03f, median_error_factor = 2;
// The history weight changes over this ramp of speeds, as fractions of the frame's dimensions.
constexpr float speed_ramp_start = 0.001f, speed_ramp_width = 0.0045f;
// Half an 8-bit level.
constexpr float quantization_error = 0.002f;
// The static weight falls from 1 to 0 over the static_ramp_width before the ratio of the zero-flow
// error to the flow's error reaches static_ramp_end.
constexpr float static_ramp_end = 1.75f, static_ramp_width = 0.5f;
// Noise and compression artifacts produce a slow flow that barely reduces the error. A pixel is
// moving if its speed exceeds min_speed + median_speed_factor × the median speed, and the camera
// flow's error exceeds camera_error_factor × the flow's error by one 8-bit level.
constexpr float min_speed = 0.15f, median_speed_factor = 4;
constexpr float camera_error_factor = 1.5f;
// The activity rises from 0 to 1 between these fractions of moving pixels.
constexpr float activity_ramp_start = 0.004f, activity_ramp_end = 0.02f;
// A saliency map's halo extends about this fraction of the image size beyond an object. The
// attenuation grows with the fraction of moving pixels within that distance.
constexpr double halo_sigma_fraction = 0.06;
constexpr float attenuation_slope = 10, max_attenuation = 0.6f;
// Errors and speeds are smooth, so this subsampling step preserves their median.
constexpr int median_step = 5;

float compute_mean(const Plane& plane) {
  return static_cast<float>(array_kernels().sum(plane.data(), plane.count()) / plane.count());
}

float estimate_median(ConstMapView plane) {
  std::vector<float> samples;
  for (int y = 0; y < plane.size.height; y += median_step) {
    for (int x = 0; x < plane.size.width; x += median_step) samples.push_back(plane.row(y)[x]);
  }
  return compute_median(std::move(samples));
}

// Returns (plane + shift) × scale.
Plane shift_and_scale(Plane plane, float shift, float scale) {
  array_kernels().affine(plane.data(), shift, scale, no_upper_bound, plane.data(), plane.count());
  return plane;
}

}  // namespace

void FlowWarp::blend(const Plane& previous, const Plane& weights, Plane& current) const {
  flow_kernels().warp_and_blend({current.height(), current.width()}, previous.data(),
                                {flow_x.data(), flow_y.data()}, weights.data(), current.data());
}

void FlowWarp::blend(const Plane& previous, float weight, Plane& current) const {
  blend(previous, shift_and_scale(confidence.copy(), 0, weight), current);
}

Plane FlowWarp::compute_history_weights(float static_weight, float moving_weight) const {
  const float x_scale = 1.f / confidence.width(), y_scale = 1.f / confidence.height();
  return generate_plane(confidence.size(), [&](int y, int x) {
    const float u = flow_x(y, x) * x_scale, v = flow_y(y, x) * y_scale;
    const float position = (std::sqrt(u * u + v * v) - speed_ramp_start) * (1 / speed_ramp_width);
    const float fraction = std::min(std::max(position, 0.f), 1.f);
    return confidence(y, x) * (static_weight + fraction * (moving_weight - static_weight));
  });
}

FramePair::FramePair(const ImagePyramid& current, const ImagePyramid& previous)
    : current_(current[0]),
      alignment_(estimate_global_alignment(current, previous)),
      flow_(estimate_flow(current, previous, alignment_)),
      previous_(apply_exposure(previous[0], alignment_)),
      sampler_(previous_),
      warped_(sampler_.warp(flow_)),
      error_(compute_color_error(current_, warped_.rgb)) {}

bool FramePair::is_scene_cut() const { return video::is_scene_cut(current_, warped_); }

FlowWarp FramePair::compute_warp(Size size) const {
  const Size flow_size = error_.size();
  const float slope = 0.5f / (error_tolerance + median_error_factor * estimate_median(error_));
  const Plane confidence = generate_plane(flow_size, [&](int y, int x) {
    return std::min(std::max(1.5f - slope * error_.row(y)[x], 0.f), 1.f);
  });
  return {shift_and_scale(resize(flow_.x, size), 0, 1.f * size.width / flow_size.width),
          shift_and_scale(resize(flow_.y, size), 0, 1.f * size.height / flow_size.height),
          resize(confidence, size)};
}

Plane FramePair::compute_static_weight(Size size) const {
  const Size flow_size = error_.size();
  const PaddedPlane static_error = compute_color_error(current_, previous_);
  const Plane weight = generate_plane(flow_size, [&](int y, int x) {
    const float ratio = static_error.row(y)[x] / (error_.row(y)[x] + quantization_error);
    return std::min(std::max((static_ramp_end - ratio) / static_ramp_width, 0.f), 1.f);
  });
  return resize(weight, size);
}

ResidualMotion FramePair::compute_residual_motion(Size size) const {
  const Size flow_size = error_.size();
  const FlowField camera = estimate_camera_flow(flow_);
  const PaddedPlane camera_error = compute_color_error(current_, sampler_.warp(camera).rgb);
  const Plane speed = generate_plane(flow_size, [&](int y, int x) {
    const float u = flow_.x.row(y)[x] - camera.x.row(y)[x];
    const float v = flow_.y.row(y)[x] - camera.y.row(y)[x];
    return std::sqrt(u * u + v * v);
  });
  const float speed_threshold = min_speed + median_speed_factor * estimate_median(speed);
  Plane moving_mask = generate_plane(flow_size, [&](int y, int x) {
    const bool reduces_error =
        camera_error.row(y)[x] > camera_error_factor * error_.row(y)[x] + 2 * quantization_error;
    const float in_bounds = warped_.in_bounds.row(y)[x];
    return (reduces_error & (speed(y, x) > speed_threshold)) ? in_bounds : 0;
  });
  const float mean = compute_mean(speed);
  const float variance = compute_mean(generate_plane(
      flow_size, [&](int y, int x) { return (speed(y, x) - mean) * (speed(y, x) - mean); }));
  const float activity =
      linear_step(compute_mean(moving_mask), activity_ramp_start, activity_ramp_end);
  return {shift_and_scale(resize(speed, size), -mean, 1 / (std::sqrt(variance) + flow_noise_level)),
          std::move(moving_mask), activity};
}

Plane FramePair::compute_halo_attenuation(Size size) const {
  const Size flow_size = error_.size();
  const Plane moving_fraction = gaussian_blur(compute_residual_motion(flow_size).moving_mask,
                                              halo_sigma_fraction * std::sqrt(flow_size.pixels()));
  const Plane weight = generate_plane(flow_size, [&](int y, int x) {
    return 1 - std::min(attenuation_slope * moving_fraction(y, x), max_attenuation);
  });
  return resize(weight, size);
}

}  // namespace popout::detail::video
