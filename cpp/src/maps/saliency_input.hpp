// The saliency map behind a mask, a crop or a region: the caller's, or else a built-in one.
#pragma once

#include <functional>
#include <optional>

#include "popout/maps.hpp"

namespace popout::detail {

// Enough pixels to trace a subject's contour, or to choose a threshold for a larger map.
inline constexpr int contour_pixel_count = 160'000;

// Returns `map`. Throws if its buffer is invalid, or a value is negative or not finite.
ConstMapView validate_saliency(ConstMapView map);

class SaliencyInput {
 public:
  using MapFunction = std::function<Map(const ImageView& image, int thread_count)>;

  // Validates every argument. Without `saliency`, it calls `compute_default_map`; otherwise it
  // never reads the pixels of `image`.
  SaliencyInput(const ImageView& image, std::optional<ConstMapView> saliency,
                const MapFunction& compute_default_map, std::optional<int> threads);
  // The default map is `subject` by `model`, with at most about contour_pixel_count pixels.
  SaliencyInput(const ImageView& image, std::optional<ConstMapView> saliency, Model model,
                std::optional<int> threads);

  operator ConstMapView() const { return view_; }
  bool is_built_in() const { return !default_map_.empty(); }

 private:
  Map default_map_;
  ConstMapView view_;
};

}  // namespace popout::detail
