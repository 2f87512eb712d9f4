// From an image and a prior to the subject's labels or alpha, for stills and video.
#pragma once

#include "image/image_reader.hpp"
#include "masks/prior.hpp"
#include "masks/strokes.hpp"

namespace popout::detail {

// Returns the prior of `options.saliency`, or else runs `options.model` on `source`.
Prior make_prior(const ImageReader& source, const MaskOptions& options, int thread_count);

// Writes 0 or 1 into `labels`. `pixels` are those of `source`, and have the size of `labels`.
// Returns true if the image is already a cut-out, whose own alpha is the subject's.
bool segment_subject(const ImageReader& source, const Raster<Rgba>& pixels, const Prior& prior,
                     const Strokes& strokes, MaskView labels, int thread_count, double* confidence,
                     CutResolution resolution = CutResolution::full);

// Returns a layer for compositing: the pixels of `image`, whose alpha is the subject's, or with
// `invert` the background's. `source` reads `image` for analysis.
Raster<Rgba> extract_subject(const ImageView& image, const ImageReader& source, const Prior& prior,
                             const Strokes& strokes, bool invert, int thread_count,
                             double* confidence = nullptr,
                             CutResolution resolution = CutResolution::full);

}  // namespace popout::detail
