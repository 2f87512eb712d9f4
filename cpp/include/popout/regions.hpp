// From maps to results: masks, cut-outs, crops and boxes.
//
// Bad input throws std::invalid_argument. Calls may run in many threads at once, and use no random
// numbers. The options structs share two members:
//   saliency  The caller's own map, in place of the built-in one: finite, not negative, of any
//             size, and covering the whole image.
//   threads   The most threads to use; nullopt is default_threads(). It never changes the result.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "popout/image.hpp"
#include "popout/maps.hpp"

namespace popout {

/// Pixel coordinates. `right` and `bottom` lie just outside the box.
struct Box {
  int left = 0, top = 0, right = 0, bottom = 0;

  constexpr int width() const { return right - left; }
  constexpr int height() const { return bottom - top; }
  friend constexpr bool operator==(Box a, Box b) {
    return a.left == b.left && a.top == b.top && a.right == b.right && a.bottom == b.bottom;
  }
  friend constexpr bool operator!=(Box a, Box b) { return !(a == b); }
};

struct Rgb {
  std::uint8_t r, g, b;
};

/// Alpha is straight, not premultiplied.
struct Rgba {
  std::uint8_t r, g, b, a;
};

/// 1 on the subject and 0 elsewhere.
using Mask = Raster<std::uint8_t>;
using MaskView = RasterView<std::uint8_t>;

struct MaskOptions {
  std::optional<ConstMapView> saliency;  ///< Its scale does not matter. The default is `subject`.
  std::optional<int> threads;
  /// Every pixel in a `keep` box is foreground, and every pixel in a `remove` box is background,
  /// which has priority. Each box also grows over the object under it.
  std::vector<Box> keep{}, remove{};
  Model model = Model::accurate;  ///< The model of the default `saliency`.
};

/// Labels the subject's pixels by GrabCut. Transparent pixels are background, and so is all of an
/// image with no subject. `out` must have the image's size. `confidence`, if not null, receives a
/// score in [0, 1] that ranks results for review; it is 0 only for an empty mask.
Mask mask(const ImageView& image, const MaskOptions& options = {}, double* confidence = nullptr);
void mask(const ImageView& image, MaskView out, const MaskOptions& options = {},
          double* confidence = nullptr);

/// The alpha channel of `cutout`, from 0 to 255. The parameters are those of `mask`.
Raster<std::uint8_t> compute_matte(const ImageView& image, const MaskOptions& options = {},
                                   double* confidence = nullptr);
void compute_matte(const ImageView& image, RasterView<std::uint8_t> out,
                   const MaskOptions& options = {}, double* confidence = nullptr);

/// What is drawn behind and around a subject. At most one of the three backgrounds may be set, and
/// each makes the result opaque. Sizes are in output pixels, from 0 to 1000.
struct CompositeOptions {
  std::optional<Rgb> background{};
  /// Scaled to cover the result. Its transparent parts are white.
  std::optional<ImageView> background_image{};
  /// Blurs the image's own background, without the subject's colors. It is the Gaussian's σ as a
  /// fraction of the image's longer side, from 0 to 1.
  double background_blur = 0;
  bool invert = false;  ///< Swaps the subject and the background before any other step.
  double feather = 0;   ///< Fades the edge over about this distance on each side.
  double shadow = 0;    ///< The size of a soft drop shadow.
  double outline = 0;   ///< The width of a border around the subject.
  Rgb outline_color{255, 255, 255};
};

/// The members of MaskOptions and CompositeOptions, and three that place the subject.
struct CutoutOptions {
  std::optional<ConstMapView> saliency;
  std::optional<Rgb> background;
  bool trim = false;  ///< Crops to the subject and its effects, if there is a subject.
  std::optional<int> threads;
  std::vector<Box> keep{}, remove{};
  /// Scales the subject to fit a canvas of this size, and centers it. A subject that the image's
  /// border cuts off stays against that edge.
  std::optional<Size> size{};
  double margin = 0;  ///< With `size` or `trim`: the empty fraction of each side, in [0, 0.5).
  Model model = Model::accurate;
  std::optional<ImageView> background_image{};
  double background_blur = 0;
  bool invert = false;
  double feather = 0, shadow = 0, outline = 0;
  Rgb outline_color{255, 255, 255};
};

/// Returns the subject with a soft edge that has none of the old background's color. Fully
/// transparent pixels are black. The channel order is RGB whatever the image's layout.
/// `out` must have `options.size`, or else the image's size, so `trim` alone is rejected. An RGB
/// buffer needs a background. `confidence` is as in `mask`.
Raster<Rgba> cutout(const ImageView& image, const CutoutOptions& options = {},
                    double* confidence = nullptr);
void cutout(const ImageView& image, RasterView<Rgba> out, const CutoutOptions& options = {},
            double* confidence = nullptr);
void cutout(const ImageView& image, RasterView<Rgb> out, const CutoutOptions& options,
            double* confidence = nullptr);

struct CropMapOptions {
  std::optional<int> threads;
};

/// The low-resolution map that `crop_box` and `focal_point` use by default: a weighted sum of the
/// subject, gaze, headlines and, above all, heads. To crop to many aspect ratios, compute it once
/// and pass it as their `saliency`.
Map crop_map(const ImageView& image, const CropMapOptions& options = {});

struct CropOptions {
  std::optional<ConstMapView> saliency;  ///< Its scale does not matter. The default is `crop_map`.
  std::vector<Box> keep;                 ///< The crop contains as many of these as fit.
  bool tight = false;                    ///< Zoom in on the subject, with a margin.
  std::optional<int> threads;
  /// Frame this head and its shoulders, ignoring `saliency` and `tight`. See `detect_heads`.
  std::optional<Box> head{};
};

/// The largest box of `aspect` (width / height) with the most saliency, avoiding cuts through the
/// subject. It is never empty and always inside the image.
Box crop_box(const ImageView& image, double aspect, const CropOptions& options = {});

/// Fractions of the width and the height, from the top left corner.
struct Point {
  double x = 0.5, y = 0.5;
};

struct FocalPointOptions {
  std::optional<ConstMapView> saliency;  ///< Its scale does not matter. The default is `crop_map`.
  std::optional<int> threads;
};

/// The centroid of the most salient region, or the center for a flat map.
Point focal_point(const ImageView& image, const FocalPointOptions& options = {});

struct Region {
  Box box;
  double score = 0;  ///< In (0, 1]. The function that returns the region defines it.
};

struct RegionsOptions {
  std::optional<ConstMapView> saliency;  ///< The default is `subject`.
  /// A region's values exceed this. Up to 1 it is a fraction of full scale, which is the greater of
  /// 1 and the map's peak. Over 1 it is in the units of `saliency`.
  double threshold = 0.5;
  double min_area = 0.001;  ///< The minimum area of a region, as a fraction of the image's.
  std::optional<int> threads;
  Model model = Model::fast;  ///< Computes the default map. Unused if `saliency` is set.
};

/// The connected components of the thresholded map, by decreasing score, which is a component's
/// fraction of the map's sum.
std::vector<Region> regions(const ImageView& image, const RegionsOptions& options = {});

struct HeadOptions {
  std::optional<int> threads;
};

/// The boxes of human heads, from chin to crown, by decreasing area × score. The score is the fast
/// model's peak probability. A head must be about 7% of the image's height, and show its face.
std::vector<Region> detect_heads(const ImageView& image, const HeadOptions& options = {});

}  // namespace popout
