// The public `mask` and `compute_matte`.
#include <algorithm>

#include "compositing/composite.hpp"
#include "image/bytes.hpp"
#include "image/rows.hpp"
#include "masks/segmentation.hpp"
#include "popout/regions.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout {

using namespace detail;

namespace {

Mask allocate_mask(const ImageView& image) {
  check_size("image", image.size.height, image.size.width);
  return Mask(image.size);
}

}  // namespace

void mask(const ImageView& image, MaskView out, const MaskOptions& options, double* confidence) {
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  check_output_buffer(out, image.size);
  const Strokes strokes(options.keep, options.remove, image.size);
  const Prior prior = make_prior(source, options, thread_count);
  segment_subject(source, read_rgba(source, thread_count), prior, strokes, out, thread_count,
                  confidence);
}

Mask mask(const ImageView& image, const MaskOptions& options, double* confidence) {
  Mask labels = allocate_mask(image);
  mask(image, labels, options, confidence);
  return labels;
}

void compute_matte(const ImageView& image, MaskView out, const MaskOptions& options,
                   double* confidence) {
  const int thread_count = resolve_thread_count(options.threads);
  const ImageReader source(image);
  check_output_buffer(out, image.size);
  const Strokes strokes(options.keep, options.remove, image.size);
  const Raster<Rgba> layer =
      extract_subject(image, source, make_prior(source, options, thread_count), strokes, false,
                      thread_count, confidence);
  for_each_row(out.size, cost::pass, thread_count, [&](int y) {
    std::transform(layer.row(y), layer.row(y + 1), out.row(y), [](Rgba pixel) { return pixel.a; });
  });
}

Mask compute_matte(const ImageView& image, const MaskOptions& options, double* confidence) {
  Mask alpha = allocate_mask(image);
  compute_matte(image, alpha, options, confidence);
  return alpha;
}

}  // namespace popout
