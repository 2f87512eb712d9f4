#include "masks/strokes.hpp"

#include <algorithm>
#include <cmath>

#include "image/boxes.hpp"
#include "image/rows.hpp"
#include "masks/labels.hpp"
#include "masks/region_growing.hpp"

namespace popout::detail {
namespace {

// The bits of a change map.
constexpr std::uint8_t added_bit = 1, removed_bit = 2;
// Refinement may move a changed region's boundary this far, in pixels of the growing level.
constexpr int change_radius = 2;

// Returns the pixels of a level whose centers lie in `box`, and at least one.
Box downsample_box(Box box, int level_index, Size size) {
  const auto scale_coordinate = [&](int coordinate, int min_value, int max_value) {
    return std::clamp(static_cast<int>(std::lround(std::ldexp(coordinate, -level_index))),
                      min_value, max_value);
  };
  const int left = scale_coordinate(box.left, 0, size.width - 1);
  const int top = scale_coordinate(box.top, 0, size.height - 1);
  return {left, top, scale_coordinate(box.right, left + 1, size.width),
          scale_coordinate(box.bottom, top + 1, size.height)};
}

// Removes a fifth from each side.
std::vector<Box> shrink_boxes(std::vector<Box> boxes) {
  for (Box& box : boxes) {
    const int dx = box.width() / 5, dy = box.height() / 5;
    box = {box.left + dx, box.top + dy, box.right - dx, box.bottom - dy};
  }
  return boxes;
}

// Returns `initial_labels`, of the level `image`, with every stroke grown.
Mask grow_strokes(const Strokes& strokes, const Raster<Rgba>& image, int level_index,
                  const Mask& initial_labels) {
  const Size size = image.size();
  const auto rasterize_boxes = [&](const std::vector<Box>& boxes) {
    Mask pixels(size, 0);
    for (const Box box : boxes)
      fill_box<std::uint8_t>(pixels, downsample_box(box, level_index, size), 1);
    return pixels;
  };
  const Mask removed = rasterize_boxes(strokes.remove), keep_pixels = rasterize_boxes(strokes.keep);
  const Mask kept = make_mask(size, [&](auto i) { return keep_pixels[i] && !removed[i]; });
  Mask labels = initial_labels.copy();
  if (!strokes.keep.empty()) {
    const Mask centers = rasterize_boxes(shrink_boxes(strokes.keep));
    const Mask region = grow_keep_region(image, labels, kept, centers, removed);
    labels = make_mask(size, [&](auto i) { return labels[i] || region[i]; });
  }
  const ColorLikelihoodRatio colors(image, initial_labels);
  for (const Box box : strokes.remove) {
    const Mask seeds = rasterize_boxes({box}),
               region = grow_remove_region(image, colors, labels, kept, seeds);
    labels =
        make_mask(size, [&](auto i) { return labels[i] && (kept[i] || !(seeds[i] || region[i])); });
  }
  return labels;
}

}  // namespace

Strokes::Strokes(const std::vector<Box>& keep_boxes, const std::vector<Box>& remove_boxes,
                 Size image_size)
    : keep(clip_boxes("keep", keep_boxes, image_size)),
      remove(clip_boxes("remove", remove_boxes, image_size)) {}

void apply_strokes(const Strokes& strokes, const ImageLevels& levels, MaskView labels,
                   int thread_count) {
  if (strokes.empty()) return;
  const int level_index = std::max(levels.coarsest_index() - 1, 0);
  const Size size = levels[level_index].size();
  const Mask before = subsample_labels(labels, size);
  Mask after = grow_strokes(strokes, levels[level_index], level_index, before);
  const Mask changes =
      dilate_bits(make_mask(size,
                            [&](auto i) {
                              return after[i] == before[i] ? 0 : after[i] ? added_bit : removed_bit;
                            }),
                  change_radius);
  Mask refined(labels.size);
  refine_labels(levels, level_index, std::move(after), refined, thread_count);
  for_each_row(labels.size, cost::heavy_pass, thread_count, [&](int y) {
    const std::uint8_t *allowed = changes.row(y >> level_index), *in = refined.row(y);
    std::uint8_t* out = labels.row(y);
    for (int x = 0, width = labels.size.width; x < width; ++x) {
      if (allowed[x >> level_index] & (in[x] ? added_bit : removed_bit)) out[x] = in[x];
    }
  });
  for (const Box box : strokes.keep) fill_box<std::uint8_t>(labels, box, 1);
  for (const Box box : strokes.remove) fill_box<std::uint8_t>(labels, box, 0);
}

}  // namespace popout::detail
