#include "video/detail_filter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "maps/guided_filter.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail::video {
namespace {

constexpr float history_weight = 0.75f;
// The mean of saturated logits may round to slightly below saturation_logit.
constexpr float saturation_threshold = 0.999f * saturation_logit;
// The typical fraction of a map that is near a boundary.
constexpr double filtered_fraction = 0.2;
constexpr int grid_rows_per_task = 8;

// 0 where the scene moves or the 3×3 neighborhood of `logits` is saturated, else 1.
Plane select_filtered_pixels(const Plane& logits, const Plane& history_weights) {
  const PaddedPlane blurred = box_blur_3x3(PaddedPlane(logits, logits.size()));
  return generate_plane(logits.size(), [&](int y, int x) {
    const bool is_static = history_weights.empty() || history_weights(y, x) > 0;
    return is_static && std::abs(blurred.row(y)[x]) < saturation_threshold ? 1.f : 0.f;
  });
}

// The first of `length` pixels in each of `block_count` blocks, followed by `length`.
std::vector<int> compute_block_offsets(int block_count, int length) {
  std::vector<int> offsets(block_count + 1);
  for (std::int64_t i = 0; i <= block_count; ++i) {
    offsets[i] = static_cast<int>(i * length / block_count);
  }
  return offsets;
}

}  // namespace

void DetailTemporalFilter::apply(const FrameAnalysis& analysis, MapView map) {
  const Plane& logits = analysis.state.map;
  const Plane was_valid = std::move(valid_);
  if (map.size.pixels() <= logits.size().pixels() || analysis.source.has_transparency()) return;

  Plane history_weights;
  if (analysis.warp) {
    history_weights = Plane(logits.size());
    array_kernels().multiply(analysis.static_weight.data(), analysis.warp->confidence.data(),
                             history_weight, history_weights.data(), history_weights.count());
  }
  Plane valid = select_filtered_pixels(logits, history_weights);
  const bool has_history = analysis.warp && !was_valid.empty() && previous_.size() == map.size;
  if (previous_.size() != map.size) previous_ = Plane(map.size);

  const std::vector<int> tops = compute_block_offsets(logits.height(), map.size.height);
  const std::vector<int> lefts = compute_block_offsets(logits.width(), map.size.width);
  const int thread_count = choose_thread_count(
      cost::heavy_pass * filtered_fraction * map.size.pixels(), analysis.thread_count);
  parallel_for_chunks(logits.height(), grid_rows_per_task, thread_count, [&](int top, int bottom) {
    Plane weights({1, map.size.width});
    for (int y = top; y < bottom; ++y) {
      for (int begin = 0, end = 0; begin < logits.width(); begin = ++end) {
        for (; end < logits.width() && valid(y, end) != 0; ++end) {
          std::fill(&weights[lefts[end]], &weights[lefts[end + 1]],
                    has_history ? history_weights(y, end) * was_valid(y, end) : 0);
        }
        const int left = lefts[begin], count = lefts[end] - left;
        for (int row = tops[y]; count > 0 && row < tops[y + 1]; ++row) {
          flow_kernels().blend_in_place(&weights[left], previous_.row(row) + left,
                                        map.row(row) + left, count);
        }
      }
    }
  });
  valid_ = std::move(valid);
}

}  // namespace popout::detail::video
