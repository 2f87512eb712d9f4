// The image is divided into square tiles, and only those near the boundary are unmixed.
#include "masks/matte.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "image/bilinear.hpp"
#include "image/boxes.hpp"
#include "image/connected_components.hpp"
#include "masks/labels.hpp"
#include "masks/matte_kernels.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// The assumed half-width of an edge's blur, which is more pixels in a larger image.
constexpr int min_radius = 3;
constexpr double radius_fraction = 1 / 260.0;
// The same for hair and fur. A tile spans this multiple of it, to reach pure colors on both sides.
constexpr double wide_radius_fraction = 1 / 70.0, tile_side_per_wide_radius = 1.3;

// The labels in a tile, as bits.
enum TileClass : std::uint8_t {
  has_background = 1,
  has_foreground = 2,
  has_both = has_background | has_foreground
};
using Grid = Raster<std::uint8_t>;

// Writes MatteTile::coverage for `box`, from running sums along the columns and then the rows.
void compute_coverage(const Mask& mask, int radius, Box box, Grid& coverage) {
  const int side_length = 2 * radius + 1, max_value = side_length * side_length,
            width = box.width();
  const int left = std::max(box.left - radius, 0);
  const int count = std::min(box.right + radius, mask.width()) - left;
  const auto get_row = [&](int y) { return mask.row(std::clamp(y, 0, mask.height() - 1)) + left; };
  std::vector<int> padded(width + 2 * radius), totals(width + side_length);
  int* columns = padded.data() + left - (box.left - radius);
  for (int y = box.top - radius - 1; y < box.top + radius; ++y) {
    std::transform(columns, columns + count, get_row(y), columns, std::plus());
  }
  for (int y = box.top; y < box.bottom; ++y) {
    const std::uint8_t *entering = get_row(y + radius), *leaving = get_row(y - radius - 1);
    for (int x = 0; x < count; ++x) columns[x] += entering[x] - leaving[x];
    std::fill(padded.data(), columns, +columns[0]);
    std::fill(columns + count, padded.data() + padded.size(), +columns[count - 1]);
    std::partial_sum(padded.begin(), padded.end(), totals.begin() + 1);
    std::transform(
        totals.begin() + side_length, totals.end(), totals.begin(), &coverage(y, box.left),
        [max_value, scale = 254.f / max_value](int through, int before) {
          const int inside = through - before;
          const int level = static_cast<int>((inside - 0.5f) * scale + 1);
          return static_cast<std::uint8_t>(inside > 0 ? level + (inside == max_value) : 0);
        });
  }
}

// Blends `coverage` into `wide_coverage` inside `box`, by 1 − `softness`.
void blend_coverages(const Grid& coverage, const Map& softness, Box box, Grid& wide_coverage) {
  constexpr int sample_step = 8;
  for (int y = box.top; y < box.bottom; ++y) {
    const std::uint8_t* narrow = coverage.row(y);
    std::uint8_t* wide = wide_coverage.row(y);
    for (int begin = box.left; begin < box.right; begin += sample_step) {
      const int weight =
          static_cast<int>(256 * sample_bilinear(softness, coverage.size(), y, begin));
      for (int x = begin, end = std::min(begin + sample_step, box.right); x < end; ++x) {
        wide[x] =
            static_cast<std::uint8_t>(narrow[x] + (((wide[x] - narrow[x]) * weight + 128) >> 8));
      }
    }
  }
}

// The grid of tiles over an image. Each parallel task is one row of tiles.
class TileGrid {
 public:
  TileGrid(Size image, int side_length, int thread_count)
      : image_(image),
        side_length_(side_length),
        size_{divide_up(image.height, side_length), divide_up(image.width, side_length)},
        thread_count_(thread_count) {}

  Size size() const { return size_; }

  Box get_box(int row, int begin, int end) const {
    return {begin * side_length_, row * side_length_, std::min(end * side_length_, image_.width),
            std::min((row + 1) * side_length_, image_.height)};
  }

  // A value above 0 counts as foreground, and one below `max_value` as background.
  Grid classify_tiles(const Grid& values, std::uint8_t max_value) const {
    Grid classes(size_, 0);
    parallel_for(size_.height, thread_count_, [&](int row, int) {
      const Box band = get_box(row, 0, size_.width);
      std::vector<std::uint8_t> columns(image_.width);
      for (int y = band.top; y < band.bottom; ++y) {
        std::transform(columns.begin(), columns.end(), values.row(y), columns.begin(),
                       [max_value](std::uint8_t bits, std::uint8_t value) -> std::uint8_t {
                         return bits | (value != 0 ? has_foreground : 0) |
                                (value != max_value ? has_background : 0);
                       });
      }
      for (int column = 0; column < size_.width; ++column) {
        const Box tile = get_box(row, column, column + 1);
        classes(row, column) =
            std::reduce(columns.begin() + tile.left, columns.begin() + tile.right, std::uint8_t{0},
                        std::bit_or<std::uint8_t>());
      }
    });
    return classes;
  }

  // Calls visit(tile row, begin, end) for each run of tiles of `tile_class` in `classes`.
  template <class Visit>
  void for_each_run(const Grid& classes, TileClass tile_class, Visit visit) const {
    parallel_for(size_.height, thread_count_, [&](int row, int) {
      const RasterView<const std::uint8_t> line(classes.row(row), {1, size_.width});
      for (const RowRun& run : find_runs(line, [=](int value) { return value == tile_class; })) {
        visit(row, run.begin, run.end);
      }
    });
  }

 private:
  Size image_;
  int side_length_;
  Size size_;
  int thread_count_;
};

}  // namespace

void clear_alpha(Raster<Rgba>& image, Box box) {
  for (int y = box.top; y < box.bottom; ++y)
    matte_kernels().clear_alpha(&image(y, box.left), box.width());
}

void apply_matte(const Mask& mask, const Map& softness, bool invert, Raster<Rgba>& image,
                 int thread_count) {
  const int radius =
      std::max(min_radius, static_cast<int>(std::sqrt(mask.count()) * radius_fraction));
  const int wide_radius =
      std::max(radius, static_cast<int>(std::sqrt(mask.count()) * wide_radius_fraction));
  const int side_length = std::max(
      2 * radius, softness.empty() ? 0 : static_cast<int>(tile_side_per_wide_radius * wide_radius));
  const TileGrid tiles(mask.size(), side_length,
                       choose_thread_count(cost::heavy_pass * mask.count(), thread_count));

  const Grid nearby = dilate_bits(tiles.classify_tiles(mask, 1), 1);
  // Only tiles near the boundary read `coverage`, so the others are filled in `wide_coverage`
  // alone.
  Grid wide_coverage(mask.size()), narrow_coverage = softness.empty() ? Grid() : Grid(mask.size());
  Grid& coverage = softness.empty() ? wide_coverage : narrow_coverage;
  tiles.for_each_run(nearby, has_both, [&](int row, int begin, int end) {
    const Box box = tiles.get_box(row, begin, end);
    compute_coverage(mask, radius, box, coverage);
    if (softness.empty()) return;
    compute_coverage(mask, wide_radius, box, wide_coverage);
    blend_coverages(coverage, softness, box, wide_coverage);
  });
  for (const TileClass tile_class : {has_background, has_foreground}) {
    tiles.for_each_run(nearby, tile_class, [&](int row, int begin, int end) {
      fill_box<std::uint8_t>(wide_coverage, tiles.get_box(row, begin, end),
                             tile_class == has_foreground ? 255 : 0);
    });
  }
  const Grid classes = tiles.classify_tiles(wide_coverage, 255);
  const auto make_tile = [&](int row, int column) {
    const int y = row * side_length, x = column * side_length;
    return MatteTile{&image(y, x),         &mask(y, x),      &coverage(y, x),
                     &wide_coverage(y, x), mask.width(),     side_length,
                     mask.height() - y,    mask.width() - x, invert};
  };

  // With a border of one tile.
  Raster<ColorMoments> moments({tiles.size().height + 2, tiles.size().width + 2}, ColorMoments{});
  tiles.for_each_run(dilate_bits(classes, 1), has_both, [&](int row, int begin, int end) {
    for (int column = begin; column < end; ++column) {
      moments(row + 1, column + 1) = matte_kernels().accumulate_moments(make_tile(row, column));
    }
  });
  tiles.for_each_run(classes, has_both, [&](int row, int begin, int end) {
    for (int column = begin; column < end; ++column) {
      matte_kernels().unmix(make_tile(row, column), &moments(row, column), moments.width());
    }
  });
  tiles.for_each_run(
      classes, invert ? has_foreground : has_background,
      [&](int row, int begin, int end) { clear_alpha(image, tiles.get_box(row, begin, end)); });
}

}  // namespace popout::detail
