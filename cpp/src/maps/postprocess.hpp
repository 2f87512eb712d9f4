// The steps shared by all saliency methods: validation, normalization and output.
#pragma once

#include <optional>

#include "image/working_image.hpp"
#include "maps/methods.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {

void check_work_pixels(std::optional<std::int64_t> work_pixels);
void check_center_sigma(std::optional<double> center_sigma);

// Applies the center prior and normalization to `scores`, which have the given `size`. Returns
// zeros if `scores` is nullopt or constant up to rounding error.
Plane postprocess_scores(std::optional<Plane> scores, Size size, std::optional<double> center_sigma,
                         bool normalize, int thread_count);

// Resizes `map` into `out` and multiplies it by the alpha of `reader`. If `normalized`, the result
// is clamped to at most 1.
void write_map(ConstMapView map, const ImageReader& reader, bool normalized, MapView out,
               int thread_count);

// Allocates a map of the size of `image`, and calls `fill` on it.
template <class Options>
Map allocate_and_fill_map(void (*fill)(const ImageView&, MapView, const Options&),
                          const ImageView& image, const Options& options) {
  Map map(ChannelLayout(image).size);
  fill(image, map, options);
  return map;
}

// Overloaded by a method that needs more of `reader` than its working image of `size`.
template <class Options>
Plane compute_working_map(const ImageReader& reader, Size size, const Options& options,
                          int thread_count) {
  return compute_working_map(make_working_image(reader, size, thread_count), options, thread_count);
}
Plane compute_working_map(const ImageReader& reader, Size size, const AttentionOptions& options,
                          int thread_count);

// Runs the method that `Options` selects, from validating `options` to writing `out`.
template <class Options>
void run_method(const ImageView& image, MapView out, const Options& options) {
  validate_options(options);
  check_buffer("out", out);
  const int thread_count = resolve_thread_count(options.threads);
  // Rejects an oversized job before any pixel is read.
  const Size size = compute_working_size(ChannelLayout(image).size, options.work_pixels);
  const ImageReader reader(image);
  const Plane map = compute_working_map(reader, size, options, thread_count);
  write_map(map, reader, options.normalize, out, thread_count);
}

}  // namespace popout::detail
