// Motion-compensated temporal filter of a cut-out's alpha, at full resolution.
//
// The optical flow is too coarse for a boundary, so each tile near one refines it by block
// matching. A pixel then inherits the previous alpha only if its colors match the previous frame's,
// which prevents trails. Tiles that are opaque or transparent in both frames are skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "image/image_reader.hpp"
#include "video/alpha_kernels.hpp"
#include "video/frame_pair.hpp"

namespace popout::detail::video {

struct AlphaHistory {
  Raster<Rgba> pixels;  // the frame's colors with the filtered alpha; empty without history
  Raster<std::uint8_t> tile_classes;
};

// A tile that contains a boundary in the current or the previous frame.
struct BoundaryTile {
  int top, left;
  int dy, dx;  // the displacement to the best match in the previous frame
  int sad;     // the cost of that match
  Rgba frame_pixels[padded_tile_size][padded_tile_size];
};

class AlphaFilter {
 public:
  // `layer` is the cut-out of `frame`. Its alpha is unchanged if `previous` or `warp` is empty.
  // `warp` may have any size.
  AlphaFilter(const ImageReader& frame, Raster<Rgba> layer, const AlphaHistory& previous,
              const std::optional<FlowWarp>& warp, int thread_count);

  const Raster<Rgba>& layer() const { return current_.pixels; }
  // Converts the layer to the next frame's history, without a copy. It does not read `frame`.
  AlphaHistory release_history() noexcept;

 private:
  AlphaHistory current_;
  std::vector<BoundaryTile> tiles_;
};

}  // namespace popout::detail::video
