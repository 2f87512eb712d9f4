#include "masks/confidence.hpp"

#include <algorithm>
#include <cstring>

#include "image/working_image.hpp"
#include "masks/labels.hpp"

namespace popout::detail {
namespace {

constexpr int sample_count = 16'000;
constexpr double min_confidence = 0.001;

bool has_foreground(MaskView labels) {
  for (int y = 0; y < labels.size.height; ++y) {
    if (std::memchr(labels.row(y), 1, labels.size.width)) return true;
  }
  return false;
}

}  // namespace

double estimate_confidence(const Prior& prior, MaskView labels) {
  if (!has_foreground(labels)) return 0;
  const Size size = compute_working_size(labels.size, sample_count);
  const Map log_odds = prior.compute_log_odds(size);
  const Mask samples = subsample_labels(labels, size);
  double intersection = 0, union_area = 0;
  for (std::size_t i = 0; i < samples.count(); ++i) {
    const double probability = Prior::to_probability(log_odds[i]);
    intersection += samples[i] * probability;
    union_area += samples[i] ? 1 : probability;
  }
  return std::max(union_area > 0 ? intersection / union_area : 0, min_confidence);
}

}  // namespace popout::detail
