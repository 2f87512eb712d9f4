#include "masks/prior.hpp"

#include <algorithm>
#include <cmath>

#include "image/bilinear.hpp"
#include "image/resample.hpp"
#include "image/rows.hpp"
#include "maps/saliency_input.hpp"
#include "maps/subject.hpp"

namespace popout::detail {
namespace {

// Added to both classes' probabilities, which bounds the log-odds.
constexpr float probability_epsilon = 0.08f;
constexpr int max_bin = Histogram::last_bin;

// Returns the mean of the bins above `threshold_bin`, as a fraction of the range: near 1 for a map
// with a sharp contour, and lower the more gradually it rises to its peaks.
double compute_sharpness(const Histogram& histogram, double threshold_bin) {
  double sum = 0, count = 0;
  for (int bin = max_bin; bin > threshold_bin; --bin) {
    sum += 1.0 * histogram.counts[bin] * bin;
    count += histogram.counts[bin];
  }
  return count > 0 ? sum / count / max_bin : 1;
}

// Returns a fraction of the range. A blurry map fades well inside the object, so this is below its
// Otsu threshold.
float compute_foreground_threshold(const Histogram& histogram) {
  const double otsu_bin = histogram.compute_otsu_bin();
  const double bin =
      std::clamp(compute_sharpness(histogram, otsu_bin) * otsu_bin, 0.5, max_bin - 0.5);
  return static_cast<float>(bin) / max_bin;
}

}  // namespace

Prior::Prior(ConstMapView map) : map_(map) {
  const Histogram histogram(map, compute_min_max(map));
  build_table(histogram, compute_foreground_threshold(histogram));
}

Prior::Prior(const NetworkInference& inference, Model model, int thread_count)
    : model_map_(compute_working_size(inference.source().size(), contour_pixel_count)),
      map_(model_map_),
      model_(model) {
  write_subject(inference, inference.logits.subject, default_work_pixels, model_map_, thread_count);
  // The map is multiplied by alpha, so it saturates at the image's highest alpha.
  const ImageReader& source = inference.source();
  const float max_alpha =
      source.has_transparency()
          ? compute_min_max(source.read_alpha(map_.size, thread_count)).max_value
          : 1;
  build_table(Histogram(map_, {0, std::max(max_alpha, compute_min_max(map_).max_value)}), 0.5f);
}

float Prior::to_probability(float log_odds) {
  return std::clamp((1 + 2 * probability_epsilon) / (1 + std::exp(-log_odds)) - probability_epsilon,
                    0.f, 1.f);
}

void Prior::build_table(const Histogram& histogram, float contour) {
  min_value_ = histogram.min_value;
  bins_per_unit_ = histogram.bins_per_unit;
  double subject_count = 0;
  for (int bin = 0; bin <= max_bin; ++bin) {
    const float value = static_cast<float>(bin) / max_bin;
    const float probability =
        value <= contour ? value / contour / 2 : 1 - (1 - value) / (1 - contour) / 2;
    log_odds_[bin] =
        std::log((probability + probability_epsilon) / (1 - probability + probability_epsilon));
    if (log_odds_[bin] > 0) subject_count += histogram.counts[bin];
  }
  subject_fraction_ = subject_count / map_.size.pixels();
}

Map Prior::compute_log_odds(Size size, int thread_count) const {
  Map log_odds = resize(map_, size, thread_count);
  for_each_row(size, cost::heavy_pass, thread_count, [&](int y) {
    std::transform(log_odds.row(y), log_odds.row(y + 1), log_odds.row(y),
                   [this](float value) { return to_log_odds(value); });
  });
  return log_odds;
}

Prior::Sampler::Sampler(const Prior& prior, Size size)
    : prior_(prior),
      rows_(make_intervals(prior.map_.size.height, size.height)),
      columns_(make_intervals(prior.map_.size.width, size.width)) {}

auto Prior::Sampler::make_intervals(int input_length, int output_length) -> std::vector<Interval> {
  std::vector<Interval> intervals(output_length);
  for (int i = 0; i < output_length; ++i) {
    const double position = compute_source_position(i, input_length, output_length);
    const int first = static_cast<int>(position);
    intervals[i] = {first, std::min(first + 1, input_length - 1),
                    static_cast<float>(position - first)};
  }
  return intervals;
}

}  // namespace popout::detail
