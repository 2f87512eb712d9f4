// Runs a model on an image of any size and aspect ratio. docs/network.md describes the steps.
#pragma once

#include <optional>

#include "image/working_image.hpp"
#include "models/fast_model.hpp"
#include "popout/maps.hpp"
#include "popout/regions.hpp"

namespace popout::detail {

class NetworkInference {
 public:
  // Reads the model's input from `source`, which must outlive the result, and leaves `logits`
  // empty. Model::accurate has only Branches::subject.
  static NetworkInference prepare(const ImageReader& source, Branches branches, int thread_count,
                                  Model model = Model::fast);
  // Calls `prepare` and `run_global_pass`.
  NetworkInference(const ImageReader& source, Branches branches, int thread_count,
                   Model model = Model::fast);

  // Computes `logits`.
  void run_global_pass(int thread_count);

  const ImageReader& source() const { return source_; }
  Model model() const { return model_; }
  // The image at the size of the logit grid: a square whose side depends on the model, extended
  // along a tiled image, and clamped to the image's size.
  const WorkingImage& grid_image() const { return grid_image_; }
  // The image at `size`. It resizes the network's input, if that is large enough, and otherwise
  // reads the source again.
  WorkingImage make_image(Size size) const;

  // Runs a second pass on the mirrored bounding box of `subject_logits` > 0, and blends the result
  // into `subject_logits`, which must have the grid's size, with `weight` in [0, 1]. The accurate
  // model runs it only for a small subject.
  void refine_subject_roi(Plane& subject_logits, float weight) const;

  Logits logits;  // on the grid; `gaze` is the logarithm of a density whose mean is 1

 private:
  NetworkInference(const ImageReader& source, Branches branches, int thread_count, Model model,
                   int tile_count, std::optional<float> background_level);

  ImageReader crop_source(Box grid_box) const;
  WorkingImage make_input(const ImageReader& region, int side_length, int thread_count) const;
  Logits run_pass(const Planes& rgb, Branches branches, Size output_size, int thread_count) const;
  Logits run_tiles(int thread_count) const;

  const ImageReader& source_;
  Branches branches_;
  int thread_count_;
  Model model_;
  int tile_count_;
  int input_side_length_;  // of the global pass
  WorkingImage input_image_, grid_image_;
  Box content_box_;  // on the grid; it bounds the refinement pass
};

}  // namespace popout::detail
