// A saliency map, interpreted as each pixel's prior log-odds of being foreground.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "image/statistics.hpp"
#include "maps/network_inference.hpp"
#include "popout/maps.hpp"

namespace popout::detail {

// The log-odds are 0 on the map's contour, and saturate at about ±2.6.
class Prior {
 public:
  // A caller's map, which must outlive this. Its contour is estimated, whatever its scale: a sharp
  // map gives strong evidence, a blurry one weak evidence, and a constant one only background.
  explicit Prior(ConstMapView map);
  // The map of inference.logits.subject, whose contour is at logit 0.
  Prior(const NetworkInference& inference, Model model, int thread_count);

  // The inverse of the log-odds, in [0, 1].
  static float to_probability(float log_odds);

  ConstMapView map() const { return map_; }
  // nullopt for a caller's map.
  std::optional<Model> model() const { return model_; }
  // The fraction of the image with positive log-odds.
  double subject_fraction() const { return subject_fraction_; }
  // The log-odds of each pixel of an image of `size` that the map covers.
  Map compute_log_odds(Size size, int thread_count = 1) const;

  // Interpolates single pixels of compute_log_odds(size), for a band that covers few of them.
  class Sampler {
   public:
    Sampler(const Prior& prior, Size size);

    float operator()(int y, int x) const {
      const Interval row = rows_[y], column = columns_[x];
      const auto interpolate_row = [&](int index) {
        const float* values = prior_.map_.row(index);
        return values[column.first] +
               column.fraction * (values[column.second] - values[column.first]);
      };
      const float upper = interpolate_row(row.first);
      return prior_.to_log_odds(upper + row.fraction * (interpolate_row(row.second) - upper));
    }

   private:
    struct Interval {
      int first, second;
      float fraction;
    };
    static std::vector<Interval> make_intervals(int input_length, int output_length);

    const Prior& prior_;
    std::vector<Interval> rows_, columns_;
  };

 private:
  static constexpr int max_bin = Histogram::last_bin;

  // `contour` is the contour's position in the histogram's range, in (0, 1).
  void build_table(const Histogram& histogram, float contour);
  float to_log_odds(double value) const {
    return log_odds_[std::clamp(static_cast<int>((value - min_value_) * bins_per_unit_ + 0.5), 0,
                                max_bin)];
  }

  Map model_map_;
  ConstMapView map_;
  std::optional<Model> model_;
  double min_value_, bins_per_unit_, subject_fraction_;
  std::array<float, max_bin + 1> log_odds_;
};

}  // namespace popout::detail
