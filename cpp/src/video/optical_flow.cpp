// Coarse to fine: propagate a neighbor's flow where its error is lower, then refine with
// Lucas–Kanade windows that are coupled by a Horn–Schunck smoothness term.
#include "video/optical_flow.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace popout::detail::video {
namespace {

constexpr int propagation_distance = 5;  // in pixels
constexpr int jacobi_iteration_count = 10;
// The Charbonnier epsilons of the data term (in intensity) and the smoothness term (in pixels).
// Larger color errors and flow discontinuities are downweighted.
constexpr float data_epsilon = 0.01f, smoothness_epsilon = 0.5f;
constexpr float smoothness_weight = 0.025f;

FlowField upsample_flow(const FlowField& flow, Size size) {
  FlowField out{PaddedPlane(flow.x, size), PaddedPlane(flow.y, size)};
  out.x.apply_gain(1.f * size.width / flow.x.size().width);
  out.y.apply_gain(1.f * size.height / flow.x.size().height);
  return out;
}

// A coarser level blurs the flow across motion boundaries by more than refine_flow can correct.
FlowField propagate_neighbor_flow(const FlowField& flow, const PaddedRgb& current,
                                  const RgbSampler& previous) {
  const auto shift_flow = [&](int dy, int dx) {
    return FlowField{shift_plane(flow.x, dy, dx), shift_plane(flow.y, dy, dx)};
  };
  FlowField best = shift_flow(0, 0);
  PaddedPlane min_cost = compute_color_error(current, previous.warp(best).rgb);
  constexpr int d = propagation_distance;
  for (const auto& [dy, dx] : {std::pair{0, d}, {0, -d}, {d, 0}, {-d, 0}}) {
    const FlowField candidate = shift_flow(dy, dx);
    const PaddedPlane cost = compute_color_error(current, previous.warp(candidate).rgb);
    flow_kernels().select_lower_cost(min_cost.extent(), cost.row(), candidate.const_data(),
                                     min_cost.row(), best.data());
  }
  return best;
}

template <class T>
DataTerm<T> as_data_term(std::array<PaddedPlane, 5>& planes) {
  return {planes[0].row(), planes[1].row(), planes[2].row(), planes[3].row(), planes[4].row()};
}

// Linearizes the data term at `flow`, and minimizes the energy in place.
void refine_flow(FlowField& flow, const PaddedRgb& current, const RgbSampler& previous) {
  const FlowKernels& kernels = flow_kernels();
  const Size size = flow.x.size();
  const Extent extent = flow.x.extent();
  const WarpedFrame warped = previous.warp(flow);
  std::array<PaddedPlane, 5> tensor;
  for (PaddedPlane& plane : tensor) plane = PaddedPlane(size);
  kernels.compute_data_term(extent, get_channels(current), get_channels(warped.rgb),
                            warped.in_bounds.row(), flow.const_data(), data_epsilon,
                            as_data_term<float>(tensor));
  for (PaddedPlane& plane : tensor) plane = box_blur_3x3(std::move(plane));

  PaddedPlane horizontal(size, 0.f), vertical(size, 0.f);
  kernels.compute_edge_weights(extent, flow.const_data(), smoothness_weight, smoothness_epsilon,
                               {horizontal.row(), vertical.row()});
  // Edges that touch the border have weight 0.
  for (int y = 0; y < size.height; ++y) {
    std::fill_n(horizontal.row(y) + size.width - 1, 3, 0.f);
    std::fill_n(vertical.row(y) + size.width, 2, 0.f);
  }
  std::fill_n(vertical.row(size.height - 1), size.width, 0.f);

  const EdgeWeights<const float> weights{horizontal.row(), vertical.row()};
  kernels.invert_system(extent, weights, as_data_term<float>(tensor));
  FlowField next{PaddedPlane(size, 0.f), PaddedPlane(size, 0.f)};
  for (int iteration = 0; iteration < jacobi_iteration_count; ++iteration) {
    kernels.run_jacobi_step(extent, weights, as_data_term<const float>(tensor), flow.const_data(),
                            next.data());
    std::swap(flow, next);
  }
  flow.x.fill_border();
  flow.y.fill_border();
}

}  // namespace

FlowField estimate_flow(const ImagePyramid& current, const ImagePyramid& previous,
                        const GlobalAlignment& alignment) {
  const Size coarsest = current.back()[0].size();
  FlowField flow{PaddedPlane(coarsest, alignment.dx), PaddedPlane(coarsest, alignment.dy)};
  for (std::size_t level = current.size(); level-- > 0;) {
    const RgbSampler sampler(apply_exposure(previous[level], alignment));
    const Size size = current[level][0].size();
    // Level 0 costs three times as much as the others together, and gains little from propagation
    // or a second refinement.
    if (size != coarsest) {
      flow = upsample_flow(flow, size);
      if (level > 0) flow = propagate_neighbor_flow(flow, current[level], sampler);
    }
    refine_flow(flow, current[level], sampler);
    if (level > 0 || current.size() == 1) refine_flow(flow, current[level], sampler);
  }
  return flow;
}

}  // namespace popout::detail::video
