// Temporally filtered saliency maps and cut-outs of a video.
#pragma once

#include <memory>

#include "popout/maps.hpp"
#include "popout/regions.hpp"

namespace popout {

/// Computes each frame's map from that frame and earlier ones. The map is filtered along the
/// optical flow, and `subject` also uses motion where the network is uncertain. A static scene
/// gives the still image's map. A scene cut, a new frame size or a blank frame resets the history.
/// Memory use is constant.
///
///     popout::Stream stream(popout::AttentionOptions{});
///     while (camera.read(pixels)) show(stream.update({pixels, size}));
///
/// A stream is not thread-safe. A moved-from stream may only be assigned to or destroyed.
class Stream {
 public:
  using Options = MethodOptions;

  /// Invalid options throw std::invalid_argument.
  explicit Stream(Options options = SubjectOptions{});
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// Returns the map of the next frame, at its size. `frame` is not retained. Invalid input throws
  /// std::invalid_argument and leaves the stream unchanged.
  Map update(const ImageView& frame);
  /// Writes the map to `out`, which may have any size, and a different size in each call.
  void update(const ImageView& frame, MapView out);
  /// Also returns the frame's `crop_map`, with `out` as its subject term, from the same inference
  /// pass. That pass has a larger input, so `out` differs slightly from `update`'s. It needs the
  /// fast model.
  Map update_with_crop_map(const ImageView& frame, MapView out);

  /// Processes the next frame like `update`, and returns its cut-out as `popout::cutout` does, with
  /// the alpha filtered along the motion. The stream must have SubjectOptions, whose `model` it
  /// uses. `options` may change between frames.
  Raster<Rgba> cutout(const ImageView& frame, const CompositeOptions& options = {});
  /// Writes to `out`, which has the frame's size and may be the frame's memory. An Rgb buffer
  /// requires a background in `options`.
  void cutout(const ImageView& frame, RasterView<Rgba> out, const CompositeOptions& options = {});
  void cutout(const ImageView& frame, RasterView<Rgb> out, const CompositeOptions& options);

  /// Discards the history, for example after a seek.
  void reset();

  /// Whether the last result is independent of earlier frames.
  bool new_scene() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace popout
