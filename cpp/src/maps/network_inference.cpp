#include "maps/network_inference.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/statistics.hpp"
#include "maps/letterbox.hpp"
#include "models/accurate_model.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// The side lengths of the squares that a model works on.
struct ModelGeometry {
  int input_side_length;
  int subject_input_side_length;  // for the global pass of Branches::subject
  int grid_side_length;
  double max_roi_fraction;  // of the content's area, for the refinement pass to run
};

// The fast model was trained at both sizes. Its errors at each differ, so the subject uses both.
constexpr ModelGeometry fast_geometry{224, 192, 112, 1};
// A second pass doubles the accurate model's time, and gains most where it magnifies the subject.
constexpr ModelGeometry accurate_geometry{accurate_side_length, accurate_side_length,
                                          accurate_side_length, 0.3};

ModelGeometry get_geometry(Model model) {
  return model == Model::accurate ? accurate_geometry : fast_geometry;
}

// Around the refinement pass's box, as a fraction of the subject's size.
constexpr float roi_margin = 0.12f;
// The models were trained on about this much anisotropic scaling. Longer images are tiled.
constexpr double max_elongation = 2.5;
constexpr double max_tile_elongation = 1.6;
constexpr int max_tile_count = 39;
// A higher gain would amplify the noise of a uniform wall into a texture.
constexpr float max_gain = 8;
constexpr float background_logit = -10;

constexpr Plane Logits::* logit_planes[] = {&Logits::subject, &Logits::gaze, &Logits::heads,
                                            &Logits::headlines};

Size get_size(Box box) { return {box.height(), box.width()}; }

MapView crop_plane(Plane& plane, Box box) {
  return {plane.row(box.top) + box.left, get_size(box), plane.width()};
}

// `target_size` must be at least `source_size`, so that a box cannot become empty.
Box rescale_box(Box box, Size source_size, Size target_size) {
  const auto rescale_x = [=](int x) {
    return static_cast<int>(1.0 * x * target_size.width / source_size.width + 0.5);
  };
  const auto rescale_y = [=](int y) {
    return static_cast<int>(1.0 * y * target_size.height / source_size.height + 0.5);
  };
  return {rescale_x(box.left), rescale_y(box.top), rescale_x(box.right), rescale_y(box.bottom)};
}

double compute_elongation(Size size) {
  return 1.0 * std::max(size.height, size.width) / std::min(size.height, size.width);
}

// Returns 0 for an image that needs no tiles. Adjacent tiles overlap by half.
int choose_tile_count(Size image_size) {
  const double elongation = compute_elongation(image_size);
  if (elongation <= max_elongation) return 0;
  const double tile_count = std::ceil(2 * elongation / max_tile_elongation) - 1;
  return static_cast<int>(std::min<double>(tile_count, max_tile_count));
}

Size compute_grid_size(Size image_size, int tile_count, int side_length) {
  const int long_side_length = side_length / 2 * std::max(tile_count + 1, 2);
  const bool is_tall = image_size.height > image_size.width;
  return {std::min(is_tall ? long_side_length : side_length, image_size.height),
          std::min(is_tall ? side_length : long_side_length, image_size.width)};
}

// Borders are detected on the fast model's grid, which averages out compression artifacts. A finer
// `grid` then locates them more precisely, if it has the same borders.
Box find_grid_content_box(const Planes& grid, Size image_size, int tile_count) {
  const Size grid_size = grid[0].size();
  const Size coarse_size =
      compute_grid_size(image_size, tile_count, fast_geometry.grid_side_length);
  const Box fine = find_content_box(grid, image_size);
  if (coarse_size == grid_size) return fine;
  const Box coarse =
      rescale_box(find_content_box(resize(grid, coarse_size), image_size), coarse_size, grid_size);
  constexpr int tolerance = 5;  // two coarse pixels
  const int difference =
      std::max({std::abs(fine.left - coarse.left), std::abs(fine.top - coarse.top),
                std::abs(fine.right - coarse.right), std::abs(fine.bottom - coarse.bottom)});
  return difference <= tolerance ? fine : coarse;
}

// Makes a model's input independent of exposure and haze.
Planes normalize_contrast(const Planes& rgb) {
  const auto [min_value, max_value] = compute_tonal_range(rgb);
  const float gain = 1 / std::max(max_value - min_value, 1 / max_gain);
  const float offset = 0.5f - gain * (min_value + max_value) / 2;
  Planes normalized = make_planes(rgb[0].size());
  for (int c = 0; c < 3; ++c) {
    std::transform(rgb[c].begin(), rgb[c].end(), normalized[c].begin(), [=](float value) {
      return std::min(std::max(gain * value + offset, 0.f), 1.f);
    });
  }
  return normalized;
}

// Shifts `gaze` so that the mean of its exponential is 1.
void normalize_log_density(Plane& gaze) {
  Plane density(gaze.size());
  array_kernels().exponential(gaze.data(), 1, density.data(), gaze.count());
  const auto mean = static_cast<float>(sum_values(density) / density.count());
  for (float& value : gaze) value -= std::log(mean);
}

Logits make_background_logits(Branches branches, Size size) {
  const auto make_plane = [=](bool is_requested) {
    return is_requested ? Plane(size, background_logit) : Plane();
  };
  return {.subject = make_plane(branches != Branches::gaze),
          .gaze = make_plane(branches != Branches::subject),
          .heads = make_plane(branches == Branches::all),
          .headlines = make_plane(branches == Branches::all)};
}

Logits resize_logits(Logits logits, Size size) {
  for (const auto member : logit_planes) {
    Plane& plane = logits.*member;
    if (!plane.empty() && plane.size() != size) plane = resize(plane, size);
  }
  return logits;
}

// Labels `box` as the subject if it has background on two opposite sides. The pixels adjacent to
// `box` mix both, and get a logit of 0.
void label_box_if_enclosed(Box box, Plane& logits) {
  const bool is_enclosed =
      (box.top > 0 && box.bottom < logits.height()) || (box.left > 0 && box.right < logits.width());
  if (!is_enclosed) return;
  for (int y = 0; y < logits.height(); ++y) {
    for (int x = 0; x < logits.width(); ++x) {
      const int distance =
          std::max({box.top - y, y + 1 - box.bottom, box.left - x, x + 1 - box.right});
      logits(y, x) = background_logit * std::clamp(distance - 1, -1, 1);
    }
  }
}

// The bounding box of `logits` > 0, padded by roi_margin and clipped to `bounds`, unless empty.
std::optional<Box> find_subject_roi(const Plane& logits, Box bounds) {
  Box box{logits.width(), logits.height(), 0, 0};
  for (int y = 0; y < logits.height(); ++y) {
    for (int x = 0; x < logits.width(); ++x) {
      if (logits(y, x) <= 0) continue;
      box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x + 1), y + 1};
    }
  }
  if (box.bottom == 0) return std::nullopt;
  const int padding =
      1 + static_cast<int>(roi_margin * std::sqrt(1.f * box.height() * box.width()));
  box = {std::max(box.left - padding, bounds.left), std::max(box.top - padding, bounds.top),
         std::min(box.right + padding, bounds.right),
         std::min(box.bottom + padding, bounds.bottom)};
  return box.width() > 0 && box.height() > 0 ? std::optional(box) : std::nullopt;
}

}  // namespace

NetworkInference::NetworkInference(const ImageReader& source, Branches branches, int thread_count,
                                   Model model, int tile_count,
                                   std::optional<float> background_level)
    : source_(source),
      branches_(branches),
      thread_count_(thread_count),
      model_(model),
      tile_count_(tile_count),
      input_side_length_(branches == Branches::subject
                             ? get_geometry(model).subject_input_side_length
                             : get_geometry(model).input_side_length),
      input_image_(make_working_image(source, {input_side_length_, input_side_length_},
                                      thread_count, background_level)),
      grid_image_(make_image(
          compute_grid_size(source.size(), tile_count, get_geometry(model).grid_side_length))) {}

NetworkInference NetworkInference::prepare(const ImageReader& source, Branches branches,
                                           int thread_count, Model model) {
  return {source, branches, thread_count, model, choose_tile_count(source.size()), std::nullopt};
}

NetworkInference::NetworkInference(const ImageReader& source, Branches branches, int thread_count,
                                   Model model)
    : NetworkInference(prepare(source, branches, thread_count, model)) {
  run_global_pass(thread_count);
}

void NetworkInference::run_global_pass(int thread_count) {
  const Size grid_size = grid_image_.size();
  content_box_ = find_grid_content_box(grid_image_.rgb, source_.size(), tile_count_);
  const bool has_border = get_size(content_box_) != grid_size;
  const WorkingImage content =
      has_border ? make_input(crop_source(content_box_), input_side_length_, thread_count)
                 : WorkingImage();
  const bool is_content_uniform = has_border && is_blank(content.rgb);
  if (tile_count_ > 0) {
    logits = run_tiles(thread_count);
  } else if (!has_border || is_content_uniform) {
    logits = run_pass(input_image_.rgb, branches_, grid_size, thread_count);
  } else {
    const Logits content_logits =
        run_pass(content.rgb, branches_, get_size(content_box_), thread_count);
    logits = make_background_logits(branches_, grid_size);
    for (const auto member : logit_planes) {
      if ((logits.*member).empty()) continue;
      resize_into(content_logits.*member, crop_plane(logits.*member, content_box_));
    }
  }
  // A uniform stripe or rectangle is a subject, which a model can mistake for an empty frame.
  if (is_content_uniform && !logits.subject.empty()) {
    label_box_if_enclosed(content_box_, logits.subject);
    content_box_ = {};
  }
}

WorkingImage NetworkInference::make_image(Size size) const {
  const Size image_size = source_.size();
  if (std::min(image_size.height, image_size.width) < input_side_length_ ||
      std::max(size.height, size.width) > input_side_length_) {
    return make_working_image(source_, size, thread_count_, input_image_.background_level);
  }
  return {resize(input_image_.rgb, size),
          input_image_.alpha.empty() ? Plane() : resize(input_image_.alpha, size),
          input_image_.background_level};
}

ImageReader NetworkInference::crop_source(Box grid_box) const {
  const Box box = rescale_box(grid_box, grid_image_.size(), source_.size());
  return source_.crop(box.top, box.left, get_size(box));
}

WorkingImage NetworkInference::make_input(const ImageReader& region, int side_length,
                                          int thread_count) const {
  return make_working_image(region, {side_length, side_length}, thread_count,
                            input_image_.background_level);
}

Logits NetworkInference::run_pass(const Planes& rgb, Branches branches, Size output_size,
                                  int thread_count) const {
  if (is_blank(rgb)) return make_background_logits(branches, output_size);
  Logits outputs;
  if (model_ == Model::accurate) {
    outputs.subject = run_accurate_model(normalize_contrast(rgb), thread_count);
  } else {
    outputs = run_fast_model(normalize_contrast(rgb), branches, thread_count);
  }
  if (!outputs.gaze.empty()) normalize_log_density(outputs.gaze);
  return resize_logits(std::move(outputs), output_size);
}

// The grid is split into tile_count_ + 1 segments, and tile i covers segments i and i + 1. Within a
// segment, its two tiles are cross-faded linearly.
Logits NetworkInference::run_tiles(int thread_count) const {
  const Size grid_size = grid_image_.size();
  const bool is_tall = source_.size().height > source_.size().width;
  const int length = is_tall ? grid_size.height : grid_size.width;
  const int breadth = is_tall ? grid_size.width : grid_size.height;
  const auto get_start = [&](int segment) { return segment * length / (tile_count_ + 1); };
  std::vector<Logits> tile_logits(tile_count_);
  parallel_for(tile_count_, thread_count, [&](int tile, int) {
    const int begin = get_start(tile), end = get_start(tile + 2);
    const Box box = is_tall ? Box{0, begin, breadth, end} : Box{begin, 0, end, breadth};
    const ImageReader tile_source = crop_source(box);
    NetworkInference inference(tile_source, branches_, 1, model_, 0, input_image_.background_level);
    inference.run_global_pass(1);
    tile_logits[tile] = resize_logits(std::move(inference.logits), get_size(box));
  });
  Logits blended;
  for (const auto member : logit_planes) {
    if ((tile_logits[0].*member).empty()) continue;
    blended.*member = Plane(grid_size);
    for (int segment = 0; segment <= tile_count_; ++segment) {
      const int first_tile = std::max(segment - 1, 0);
      const int second_tile = std::min(segment, tile_count_ - 1);
      const int begin = get_start(segment), end = get_start(segment + 1);
      for (int position = begin; position < end; ++position) {
        const float weight = (position - begin + 0.5f) / (end - begin);
        for (int i = 0; i < breadth; ++i) {
          const auto get_logit = [&](Logits& planes, int origin) -> float& {
            return is_tall ? (planes.*member)(position - origin, i)
                           : (planes.*member)(i, position - origin);
          };
          get_logit(blended, 0) =
              (1 - weight) * get_logit(tile_logits[first_tile], get_start(first_tile)) +
              weight * get_logit(tile_logits[second_tile], get_start(second_tile));
        }
      }
    }
  }
  return blended;
}

void NetworkInference::refine_subject_roi(Plane& subject_logits, float weight) const {
  const std::optional<Box> roi = find_subject_roi(subject_logits, content_box_);
  const double max_roi_area =
      get_geometry(model_).max_roi_fraction * get_size(content_box_).pixels();
  if (!roi || get_size(*roi).pixels() > max_roi_area) return;
  const ImageReader region = crop_source(*roi);
  if (compute_elongation(region.size()) > 2 * max_elongation) return;
  // Mirroring decorrelates the errors of the two passes, which helps even if `roi` is the full
  // grid.
  const WorkingImage input =
      make_input(region.flip_horizontally(), get_geometry(model_).input_side_length, thread_count_);
  const Plane mirrored_logits =
      run_pass(input.rgb, Branches::subject, get_size(*roi), thread_count_).subject;
  const MapView roi_logits = crop_plane(subject_logits, *roi);
  for (int y = 0; y < roi->height(); ++y) {
    for (int x = 0; x < roi->width(); ++x) {
      float& logit = roi_logits.row(y)[x];
      logit += weight * (mirrored_logits(y, roi->width() - 1 - x) - logit);
    }
  }
}

}  // namespace popout::detail
