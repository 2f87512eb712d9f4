// The full-resolution outputs of Stream. Each call stores its state after the last step that can
// throw.
#include "popout/stream.hpp"

#include <cstdint>
#include <utility>
#include <variant>

#include "crops/crop_map.hpp"
#include "maps/methods.hpp"
#include "maps/postprocess.hpp"
#include "maps/subject.hpp"
#include "masks/segmentation.hpp"
#include "video/alpha_filter.hpp"
#include "video/background_cache.hpp"
#include "video/detail_filter.hpp"

namespace popout {

using namespace detail;
using namespace detail::video;

// Above this, the fast model's graph cut stops at half resolution, which halves its time. The
// matte's band is then wide enough to restore the edge.
constexpr std::int64_t max_full_resolution_pixel_count = 1'500'000;

struct Stream::State {
  // Returns the crop map if `output` includes it, else an empty map.
  Map update(const ImageView& frame, MapView out, FrameOutput output) {
    check_buffer("out", out);
    FrameAnalysis analysis(frame, options, output, scene);
    std::visit([&](const auto& method_options) { write_output(analysis, method_options, out); },
               options);
    Map crop_map = output == FrameOutput::map_and_crop_map
                       ? compute_working_crop_map(*analysis.inference, out)
                       : Map();
    if (std::holds_alternative<SubjectOptions>(options)) detail_filter.apply(analysis, out);
    scene = std::move(analysis.state);
    alpha_history = {};
    return crop_map;
  }

  void cutout(const ImageView& frame, OutputPixels out, const CompositeOptions& composite_options) {
    if (!std::holds_alternative<SubjectOptions>(options)) {
      throw_invalid_argument("cutout requires a stream whose method is subject");
    }
    validate_options(composite_options);
    check_output(out, ChannelLayout(frame).size, composite_options);
    FrameAnalysis analysis(frame, options, FrameOutput::cutout, scene);
    const int thread_count = analysis.thread_count;
    NetworkInference& inference = *analysis.inference;
    inference.logits.subject = analysis.state.map.copy();
    const bool is_large = frame.size.pixels() > max_full_resolution_pixel_count;
    const CutResolution resolution =
        is_large && inference.model() == Model::fast ? CutResolution::half : CutResolution::full;
    Raster<Rgba> layer =
        extract_subject(frame, analysis.source, Prior(inference, inference.model(), thread_count),
                        Strokes{}, composite_options.invert, thread_count, nullptr, resolution);

    if (composite_options.invert != is_alpha_inverted) analysis.warp.reset();
    AlphaFilter filter(ImageReader(frame, NormalizationMode::display), std::move(layer),
                       alpha_history, analysis.warp, thread_count);
    const Background& background =
        background_cache.get_background(filter.layer(), composite_options, thread_count);
    if (composite_options.feather > 0 || composite_options.shadow > 0 ||
        composite_options.outline > 0) {
      // The effects must not enter the history.
      Raster<Rgba> copy = filter.layer().copy();
      apply_effects(copy, composite_options, thread_count);
      composite(copy, background, out, thread_count);
    } else {
      composite(filter.layer(), background, out, thread_count);
    }
    scene = std::move(analysis.state);
    alpha_history = filter.release_history();
    is_alpha_inverted = composite_options.invert;
    detail_filter = {};
  }

  static void write_output(const FrameAnalysis& analysis, const SubjectOptions& options,
                           MapView out) {
    write_subject(*analysis.inference, analysis.state.map, options.work_pixels, out,
                  analysis.thread_count);
  }

  template <class OtherOptions>
  static void write_output(const FrameAnalysis& analysis, const OtherOptions& options,
                           MapView out) {
    write_map(analysis.state.map, analysis.source, options.normalize, out, analysis.thread_count);
  }

  Options options;
  SceneState scene{};
  DetailTemporalFilter detail_filter{};
  AlphaHistory alpha_history{};
  bool is_alpha_inverted = false;
  BackgroundCache background_cache{};
};

Stream::Stream(Options options) : state_(new State{std::move(options)}) {
  std::visit(
      [](const auto& method_options) {
        validate_options(method_options);
        resolve_thread_count(method_options.threads);
      },
      state_->options);
}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::update(const ImageView& frame, MapView out) {
  state_->update(frame, out, FrameOutput::map);
}

Map Stream::update(const ImageView& frame) {
  Map map(ChannelLayout(frame).size);
  update(frame, map);
  return map;
}

Map Stream::update_with_crop_map(const ImageView& frame, MapView out) {
  const auto* options = std::get_if<SubjectOptions>(&state_->options);
  if (options && options->model != Model::fast) {
    throw_invalid_argument("a crop map requires model fast, got accurate");
  }
  return state_->update(frame, out, FrameOutput::map_and_crop_map);
}

void Stream::cutout(const ImageView& frame, RasterView<Rgba> out, const CompositeOptions& options) {
  state_->cutout(frame, out, options);
}

void Stream::cutout(const ImageView& frame, RasterView<Rgb> out, const CompositeOptions& options) {
  state_->cutout(frame, out, options);
}

Raster<Rgba> Stream::cutout(const ImageView& frame, const CompositeOptions& options) {
  Raster<Rgba> result(ChannelLayout(frame).size);
  state_->cutout(frame, result, options);
  return result;
}

void Stream::reset() { *state_ = State{std::move(state_->options)}; }

bool Stream::new_scene() const { return !state_->scene.continues_scene; }

}  // namespace popout
