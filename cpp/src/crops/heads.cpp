// detect_heads: boxes from the fast model's head logits.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "crops/salient_regions.hpp"
#include "maps/network_inference.hpp"
#include "popout/regions.hpp"
#include "runtime/threads.hpp"

namespace popout {
namespace detail {
namespace {

// Both were chosen on the validation images of DUTS-TR and OSIE.
constexpr float min_peak_logit = 2;
// Two peaks are one head if the saddle between them exceeds this fraction of the lower one.
constexpr float max_saddle_ratio = 0.7f;
constexpr int unlabeled = -1;

// A watershed of `logits` > 0, which separates heads that touch. Each pixel's label is the index
// of its basin's peak, or `unlabeled`.
Raster<int> label_basins(const Plane& logits) {
  std::vector<int> order(logits.count());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int index) { return !(logits[index] > 0); });
  std::ranges::stable_sort(order, [&](int a, int b) { return logits[a] > logits[b]; });
  Raster<int> parents(logits.size(), unlabeled);
  const auto find_peak = [&](int index) {
    while (parents[index] != index) index = parents[index] = parents[parents[index]];
    return index;
  };
  const int width = logits.width(), count = static_cast<int>(logits.count());
  std::vector<int> neighbors;
  for (const int index : order) {
    const int x = index % width;
    neighbors = {x > 0 ? index - 1 : -1, x + 1 < width ? index + 1 : -1, index - width,
                 index + width};
    std::erase_if(neighbors, [&](int i) { return i < 0 || i >= count || parents[i] == unlabeled; });
    const auto highest = std::ranges::max_element(neighbors, {}, [&](int i) { return logits[i]; });
    parents[index] = highest == neighbors.end() ? index : *highest;
    for (const int neighbor : neighbors) {
      int lower = find_peak(neighbor), higher = find_peak(index);
      if (logits[lower] > logits[higher]) std::swap(lower, higher);
      if (logits[index] > max_saddle_ratio * logits[lower]) parents[lower] = higher;
    }
  }
  for (const int index : order) parents[index] = find_peak(index);
  return parents;
}

}  // namespace
}  // namespace detail

std::vector<Region> detect_heads(const ImageView& image, const HeadOptions& options) {
  using namespace detail;
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  const NetworkInference inference(source, Branches::all, thread_count);
  const Plane& logits = inference.logits.heads;
  const Raster<int> basins = label_basins(logits);
  const int count = static_cast<int>(logits.count());
  std::vector<Region> heads;
  Plane isolated(logits.size());
  for (int peak = 0; peak < count; ++peak) {
    if (basins[peak] != peak || logits[peak] < min_peak_logit) continue;
    for (int index = 0; index < count; ++index)
      isolated[index] = basins[index] == peak ? logits[index] : -std::abs(logits[index]);
    heads.push_back({find_salient_regions(isolated, 0, image.size).front().box,
                     1 / (1 + std::exp(-1.0 * logits[peak]))});
  }
  std::ranges::stable_sort(heads, std::greater{}, [](const Region& head) {
    return head.score * head.box.width() * head.box.height();
  });
  return heads;
}

}  // namespace popout
