// Vector kernels of the optical flow.
//
// Unless stated otherwise, a pointer addresses pixel (0, 0) of a PaddedPlane, whose row stride is
// width + 2, and the border of an output is left unspecified.
#pragma once

#include <cstddef>

#include "image/color_kernels.hpp"

namespace popout::detail::video {

template <class T>
struct Displacement {
  T *x, *y;
};

// The linearized color error of a pixel with flow f: fᵀ·[xx xy; xy yy]·f + 2·[xt yt]·f.
template <class T>
struct DataTerm {
  T *xx, *xy, *yy, *xt, *yt;
};

// The smoothness weights between pixel (y, x) and pixels (y, x + 1) and (y + 1, x).
template <class T>
struct EdgeWeights {
  T *horizontal, *vertical;
};

struct Extent {
  int height, width;
};

struct FlowKernels {
  // Samples `pixels` (four floats per pixel) bilinearly at each position plus `flow`. `in_bounds`
  // receives 1 where that lies inside the image, else 0.
  void (*warp_rgb)(Extent, const float* pixels, Displacement<const float> flow,
                   ChannelPointers<float> out, float* in_bounds);
  // out = the mean of |a − b| over the channels
  void (*compute_difference)(Extent, ChannelPointers<const float> a, ChannelPointers<const float> b,
                             float* out);
  // out = the mean of each 3×3 window of `in`
  void (*box_blur)(Extent, const float* in, float* out);
  // Where cost < min_cost, copies `cost` to `min_cost` and `candidate` to `flow`.
  void (*select_lower_cost)(Extent, const float* cost, Displacement<const float> candidate,
                            float* min_cost, Displacement<float> flow);
  // `warped` is the previous frame warped by `flow`. Each pixel's weight is
  // in_bounds / sqrt(error² + epsilon²).
  void (*compute_data_term)(Extent, ChannelPointers<const float> current,
                            ChannelPointers<const float> warped, const float* in_bounds,
                            Displacement<const float> flow, float epsilon, DataTerm<float> out);
  // out = weight / sqrt(|the flow's difference along the edge|² + epsilon²)
  void (*compute_edge_weights)(Extent, Displacement<const float> flow, float weight, float epsilon,
                               EdgeWeights<float> out);
  // Adds each pixel's four `weights` to the diagonal of its 2×2 matrix, and inverts it in place.
  void (*invert_system)(Extent, EdgeWeights<const float> weights, DataTerm<float> system);
  // One Jacobi iteration from `flow` to `out`. `inverse` is the result of invert_system.
  void (*run_jacobi_step)(Extent, EdgeWeights<const float> weights, DataTerm<const float> inverse,
                          Displacement<const float> flow, Displacement<float> out);
  // On unpadded planes: current += weight × (previous, warped by `flow` − current).
  void (*warp_and_blend)(Extent, const float* previous, Displacement<const float> flow,
                         const float* weight, float* current);
  // On unpadded rows: stores current + weight × (previous − current) in both. `previous` may be
  // uninitialized where `weight` is 0.
  void (*blend_in_place)(const float* weight, float* previous, float* current,
                         std::ptrdiff_t count);
};

POPOUT_DECLARE_KERNELS(FlowKernels, flow_kernels)

}  // namespace popout::detail::video
