#include "models/fast_model.hpp"

#include <string>

#include "inference/block_loader.hpp"
#include "models/embedded_weights.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

using namespace nn;
using enum Activation;

constexpr int max_stride = 32;

// The encoder's stages, named by their output stride.
constexpr InvertedResidualShape stage4_shape = {16, 16, 16, 3, 2, 8, relu};
constexpr InvertedResidualShape stage8_shapes[] = {
    {16, 72, 24, 3, 2, 0, relu},
    {24, 88, 24, 3, 1, 0, relu},
};
constexpr InvertedResidualShape stage16_shapes[] = {
    {24, 96, 40, 5, 2, 24, hardswish},   //
    {40, 240, 40, 5, 1, 64, hardswish},  //
    {40, 240, 40, 5, 1, 64, hardswish},  //
    {40, 120, 48, 5, 1, 32, hardswish},  //
    {48, 144, 48, 5, 1, 40, hardswish},
};
constexpr InvertedResidualShape stage32_shapes[] = {
    {48, 288, 96, 5, 2, 72, hardswish},
    {96, 576, 96, 5, 1, 144, hardswish},
    {96, 576, 96, 5, 1, 144, hardswish},
};

// Computes logits at stride 8 from the decoder's features at strides 16 and 8.
struct Branch {
  static Branch load(BlockLoader& loader, const std::string& name, int output_count) {
    return {.coarse = loader.load_separable(name + ".coarse", 48, 32),
            .merge = loader.load_merge(name + ".merge", 32, 32, 32),
            .mix = loader.load_separable(name + ".mix", 32, 16),
            .classifier = loader.load_convolution(name + ".logits", 16, output_count, none),
            .output_count = output_count};
  }

  TensorBuffer run(const TensorBuffer& decoded16, const TensorBuffer& decoded8,
                   BlockRunner& runner) const {
    const TensorBuffer merged =
        runner.run_merge(merge, runner.run_block(coarse, decoded16), decoded8);
    const TensorBuffer mixed = runner.run_block(mix, merged);
    TensorBuffer logits(output_count, mixed.size());
    convolve_pointwise()(classifier, mixed, nullptr, logits, {0, logits.height});
    return logits;
  }

  Block coarse, merge, mix;
  Convolution classifier;
  int output_count;
};

class FastModel {
 public:
  explicit FastModel(Bytes weights) {
    WeightsFile file(weights);
    BlockLoader loader(file, packed_weights_);
    const Convolution stem = loader.load_convolution("stem", 3, 16, hardswish, 3);
    stage4_ = loader.load_inverted_residual("stage4.0", stage4_shape);
    stage4_.expand = stem;
    stage8_ = loader.load_stage("stage8", stage8_shapes);
    stage16_ = loader.load_stage("stage16", stage16_shapes);
    stage32_ = loader.load_stage("stage32", stage32_shapes);
    const Convolution top_expand = loader.load_convolution("top.0", 96, 96, relu);
    top_ = {loader.load_separable("top.1", 96, 96, 5), loader.load_separable("top.2", 96, 64, 5)};
    top_[0].expand = top_expand;
    merge16_ = loader.load_merge("merge16", 64, 48, 48, 5);
    merge8_ = loader.load_merge("merge8", 48, 24, 32);
    merge4_ = loader.load_merge("merge4", 32, 16, 16);
    subject_ = loader.load_subpixel("subject", 16);
    gaze_ = Branch::load(loader, "gaze", 1);
    heads_ = Branch::load(loader, "heads", 2);
    file.check_all_read();
  }

  Logits run(const Planes& rgb, Branches branches, int thread_count) const {
    BlockRunner runner(thread_count);
    const TensorBuffer encoded4 = runner.run_stem(stage4_, rgb);
    const TensorBuffer encoded8 = runner.run_stage(stage8_, encoded4);
    const TensorBuffer encoded16 = runner.run_stage(stage16_, encoded8);
    const TensorBuffer decoded32 = runner.run_stage(top_, runner.run_stage(stage32_, encoded16));
    const TensorBuffer decoded16 = runner.run_merge(merge16_, decoded32, encoded16);
    const TensorBuffer decoded8 = runner.run_merge(merge8_, decoded16, encoded8);

    Logits logits;
    if (branches != Branches::subject) {
      logits.gaze = gaze_.run(decoded16, decoded8, runner).copy_channel(0);
    }
    if (branches == Branches::all) {
      const TensorBuffer heads_and_headlines = heads_.run(decoded16, decoded8, runner);
      logits.heads = heads_and_headlines.copy_channel(0);
      logits.headlines = heads_and_headlines.copy_channel(1);
    }
    if (branches != Branches::gaze) {
      const TensorBuffer decoded4 = runner.run_merge(merge4_, decoded8, encoded4);
      logits.subject = runner.run_subpixel(subject_, decoded4);
    }
    return logits;
  }

 private:
  Plane packed_weights_;
  Block stage4_;  // the stem is fused into it as its expansion
  Stage stage8_, stage16_, stage32_, top_;
  Block merge16_, merge8_, merge4_;
  Convolution subject_;
  Branch gaze_, heads_;
};

}  // namespace

Logits run_fast_model(const Planes& rgb, Branches branches, int thread_count,
                      std::optional<Bytes> weights) {
  const Size size = rgb[0].size();
  if (rgb[0].empty() || size.height % max_stride || size.width % max_stride) {
    throw_invalid_argument("the sides of rgb must be positive multiples of ", max_stride, ", got ",
                           size.height, "×", size.width);
  }
  if (weights) return FastModel(*weights).run(rgb, branches, thread_count);
  // Never destroyed: another thread may still be running it when the process exits.
  static const FastModel& model = *new FastModel(get_fast_weights());
  return model.run(rgb, branches, thread_count);
}

}  // namespace popout::detail
