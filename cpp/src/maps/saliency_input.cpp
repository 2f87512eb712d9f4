#include "maps/saliency_input.hpp"

#include <algorithm>
#include <limits>

#include "image/working_image.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {

ConstMapView validate_saliency(ConstMapView map) {
  check_buffer("saliency", map);
  const auto is_invalid = [](float value) {
    return !((value >= 0) & (value <= std::numeric_limits<float>::max()));
  };
  for (int y = 0; y < map.size.height; ++y) {
    const float *row = map.row(y), *end = row + map.size.width;
    // The compiler vectorizes this reduction, but not a search.
    int has_invalid = 0;
    for (const float* value = row; value != end; ++value) has_invalid |= is_invalid(*value);
    if (!has_invalid) continue;
    const float* invalid = std::find_if(row, end, is_invalid);
    throw_invalid_argument(
        "saliency is ", *invalid, " at row ", y, ", column ", invalid - row,
        ": it must be finite and not negative; if it contains logits, apply a sigmoid");
  }
  return map;
}

SaliencyInput::SaliencyInput(const ImageView& image, std::optional<ConstMapView> saliency,
                             const MapFunction& compute_default_map, std::optional<int> threads) {
  const int thread_count = resolve_thread_count(threads);
  const ChannelLayout validated_layout(image);
  if (!saliency) default_map_ = compute_default_map(image, thread_count);
  view_ = saliency ? validate_saliency(*saliency) : default_map_;
}

SaliencyInput::SaliencyInput(const ImageView& image, std::optional<ConstMapView> saliency,
                             Model model, std::optional<int> threads)
    : SaliencyInput(
          image, saliency,
          [model](const ImageView& source, int thread_count) {
            Map map(compute_working_size(source.size, contour_pixel_count));
            subject(source, map, {.threads = thread_count, .model = model});
            return map;
          },
          threads) {}

}  // namespace popout::detail
