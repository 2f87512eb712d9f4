// The four saliency maps.
//
// Each function has two overloads. One returns a map of the image's size. The other fills the
// caller's buffer, which may have any size: the map then covers the whole image at that resolution.
// Invalid input throws std::invalid_argument. Concurrent calls are safe.
//
// Every options struct has:
//   work_pixels  Larger images are downsampled to about this many pixels; nullopt disables that.
//                It never changes a network's input: see SubjectOptions.
//   threads      The maximum thread count; nullopt is default_threads(). It never changes the map.
// All but SubjectOptions also have:
//   center_sigma The σ of a Gaussian center prior, as a fraction of each side; nullopt for none.
//   normalize    Rescale the map to [0, 1]. If false, divide it by its mean, so that 1 is average.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "popout/image.hpp"

namespace popout {

/// The default of `subject` and `attention`: 128×96 for a 4:3 image.
inline constexpr std::int64_t default_work_pixels = 12'288;

/// The built-in segmentation networks. A model's weights are loaded on its first use.
enum class Model {
  fast,     ///< A MobileNetV3 of 0.9 million weights.
  accurate  ///< A vision transformer of 22 million weights.
};

struct SubjectOptions {
  /// Sets only the resolution at which boundaries are refined. The default is the model's logit
  /// grid; other values scale its pixel count in proportion, by at most 16, which nullopt selects.
  std::optional<std::int64_t> work_pixels = default_work_pixels;
  std::optional<int> threads;
  Model model = Model::fast;
};

/// Segments the main object with a built-in network. The map is not rescaled: 0.5 is the object's
/// boundary.
Map subject(const ImageView& image, const SubjectOptions& options = {});
void subject(const ImageView& image, MapView out, const SubjectOptions& options = {});

struct AttentionOptions {
  double blur = 0.025;  ///< The Gaussian's σ as a fraction of sqrt(height × width), in [0, 1].
  std::optional<double> center_sigma;
  bool normalize = true;
  std::optional<std::int64_t> work_pixels = default_work_pixels;
  std::optional<int> threads;
};

/// Predicts fixations: the fast model's gaze density, combined with the rarity of each patch.
Map attention(const ImageView& image, const AttentionOptions& options = {});
void attention(const ImageView& image, MapView out, const AttentionOptions& options = {});

enum class ColorSpace { rgb, lab };

struct DensityOptions {
  int patch_size = 9;                        ///< Odd, in [1, 25].
  double variance = 0.95;                    ///< The fraction that the kept components explain.
  std::vector<double> scales{1, 0.5, 0.25};  ///< Each in (0, 1].
  ColorSpace color_space = ColorSpace::rgb;
  std::optional<double> center_sigma = 0.28;
  bool normalize = true;
  std::optional<std::int64_t> work_pixels = 160'000;
  std::optional<int> threads;
};

/// Each patch's Mahalanobis distance from all the others (Sidibé and Mériaudeau, 2017).
Map density(const ImageView& image, const DensityOptions& options = {});
void density(const ImageView& image, MapView out, const DensityOptions& options = {});

struct ContrastOptions {
  std::vector<int> patch_sizes{10, 20, 30};  ///< Each in [2, 256].
  double variance = 0.9;                     ///< The fraction that 2DPCA keeps along each axis.
  int clusters = 8;                          ///< Bins of the Normalized Cut, in [1, 48].
  double sigma = 1.0;                        ///< The spatial σ of local contrast, in patches.
  std::optional<double> center_sigma;
  bool normalize = true;
  std::optional<std::int64_t> work_pixels = 360'000;
  std::optional<int> threads;
};

/// Absolute, bin and local contrast of 2DPCA features (Gao, Zhou, Zhang, Zhou and Xue).
Map contrast(const ImageView& image, const ContrastOptions& options = {});
void contrast(const ImageView& image, MapView out, const ContrastOptions& options = {});

/// Any method's options. Their type selects the method.
using MethodOptions =
    std::variant<SubjectOptions, AttentionOptions, DensityOptions, ContrastOptions>;

}  // namespace popout
