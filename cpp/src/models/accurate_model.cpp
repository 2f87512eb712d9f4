#include "models/accurate_model.hpp"

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "inference/block_loader.hpp"
#include "inference/transformer.hpp"
#include "models/embedded_weights.hpp"
#include "runtime/checks.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

using namespace nn;
using enum Activation;

constexpr int patch_size = 16, patch_value_count = 3 * patch_size * patch_size;
constexpr int grid_side_length = accurate_side_length / patch_size;
constexpr int patch_count = grid_side_length * grid_side_length;
constexpr int embedding_size = 384, block_count = 12;
constexpr int output_block_indices[] = {2, 5, 8, 11};
constexpr int neck_input_count = std::size(output_block_indices) * embedding_size;
constexpr int neck_output_count = 256, detail_channel_count = 16;

// A chunk has whole token groups, so that threads write different cache lines.
template <class Task>
void for_each_patch(int thread_count, Task task) {
  parallel_for_chunks(patch_count, 4 * get_lane_count(), thread_count, [&](int begin, int end) {
    for (int patch = begin; patch < end; ++patch) task(patch);
  });
}

// One token for each patch, ordered by channel, row and column, and a last one of zeros.
TokenBuffer extract_patches(const Planes& rgb, int thread_count) {
  TokenBuffer patches(patch_count + 1, patch_value_count);
  const int lane_count = get_lane_count();
  for_each_patch(thread_count, [&](int patch) {
    const int top = patch / grid_side_length * patch_size;
    const int left = patch % grid_side_length * patch_size;
    for (int row = 0; row < 3 * patch_size; ++row) {
      const float* pixels = rgb[row / patch_size].row(top + row % patch_size) + left;
      float* values = &patches.at(patch, row * patch_size);
      for (int x = 0; x < patch_size; ++x) values[x * lane_count] = pixels[x] - 0.5f;
    }
  });
  return patches;
}

class AccurateModel {
 public:
  explicit AccurateModel(Bytes weights) {
    WeightsFile file(weights);
    patch_embedding_ = load_linear(file, "patch_embedding", patch_value_count, embedding_size);
    position_embedding_ = file.read_float32("position_embedding", {patch_count, embedding_size});
    class_token_ = file.read_float32("class_token", {1, embedding_size});
    for (int i = 0; i < block_count; ++i) {
      blocks_.push_back(
          load_transformer_block(file, "blocks." + std::to_string(i), embedding_size));
    }
    neck_ = load_linear(file, "neck", neck_input_count, neck_output_count);

    BlockLoader loader(file, packed_weights_);
    decode16_ = loader.load_separable("decode16", neck_output_count, 384);
    constexpr InvertedResidualShape decode8_shapes[] = {{96, 192, 64, 3, 1, 0, relu},
                                                        {64, 192, 64, 3, 1, 0, relu}};
    decode8_ = loader.load_stage("decode8", decode8_shapes);
    detail2_ = loader.load_convolution("detail2", 3, detail_channel_count, hardswish, 3);
    constexpr InvertedResidualShape detail4_shapes[] = {{16, 48, 32, 3, 2, 0, relu},
                                                        {32, 64, 32, 3, 1, 0, relu}};
    detail4_ = loader.load_stage("detail4", detail4_shapes);
    merge4_ = loader.load_merge("merge4", 64, 32, 32);
    constexpr InvertedResidualShape decode4_shapes[] = {{32, 96, 32, 5, 1, 0, relu},
                                                        {32, 96, 32, 3, 1, 0, relu}};
    decode4_ = loader.load_stage("decode4", decode4_shapes);
    merge2_ = loader.load_merge("merge2", 32, detail_channel_count, 16);
    decode2_ = loader.load_separable("decode2", 16, 16);
    subject_ = loader.load_subpixel("subject", 16);
    file.check_all_read();
  }

  Plane run(const Planes& rgb, int thread_count) const {
    BlockRunner runner(thread_count);
    const TensorBuffer decoded16 = runner.run_block(decode16_, encode(rgb, thread_count));
    const TensorBuffer decoded8 = runner.run_stage(decode8_, shuffle_pixels(decoded16));
    const TensorBuffer detail2 = runner.run_stem(detail2_, detail_channel_count, rgb);
    const TensorBuffer detail4 = runner.run_stage(detail4_, detail2);
    const TensorBuffer decoded4 =
        runner.run_stage(decode4_, runner.run_merge(merge4_, decoded8, detail4));
    const TensorBuffer decoded2 =
        runner.run_block(decode2_, runner.run_merge(merge2_, decoded4, detail2));
    return runner.run_subpixel(subject_, decoded2);
  }

 private:
  // Attention does not depend on the tokens' order, so the class token comes last, and a patch's
  // index is its token's.
  TensorBuffer encode(const Planes& rgb, int thread_count) const {
    TokenBuffer tokens =
        run_linear(patch_embedding_, extract_patches(rgb, thread_count), thread_count);
    const int lane_count = get_lane_count();
    for_each_patch(thread_count, [&](int patch) {
      float* token = &tokens.at(patch, 0);
      const float* embedding = position_embedding_ + patch * embedding_size;
      for (int c = 0; c < embedding_size; ++c) token[c * lane_count] += embedding[c];
    });
    for (int c = 0; c < embedding_size; ++c) tokens.at(patch_count, c) = class_token_[c];

    tokens = run_transformer(blocks_, std::move(tokens), output_block_indices, thread_count);
    tokens = run_linear(neck_, tokens, thread_count);

    TensorBuffer features(neck_output_count, {grid_side_length, grid_side_length});
    for_each_patch(thread_count, [&](int patch) {
      const float* token = &tokens.at(patch, 0);
      for (int first = 0; first < neck_output_count; first += lane_count) {
        float* group = &features.at(first, patch);
        for (int c = 0; c < lane_count; ++c)
          group[c] = std::max(token[(first + c) * lane_count], 0.f);
      }
    });
    return features;
  }

  Linear patch_embedding_, neck_;
  const float *position_embedding_, *class_token_;
  std::vector<TransformerBlock> blocks_;
  Plane packed_weights_;
  Block decode16_, merge4_, merge2_, decode2_;
  Stage decode8_, detail4_, decode4_;
  Convolution detail2_, subject_;
};

}  // namespace

Plane run_accurate_model(const Planes& rgb, int thread_count, std::optional<Bytes> weights) {
  for (const Plane& plane : rgb) {
    if (plane.size() == Size{accurate_side_length, accurate_side_length}) continue;
    throw_invalid_argument("rgb must be 3 planes of ", accurate_side_length, "×",
                           accurate_side_length, ", got one of ", plane.height(), "×",
                           plane.width());
  }
  if (weights) return AccurateModel(*weights).run(rgb, thread_count);
  // Never destroyed: another thread may still be running it when the process exits.
  static const AccurateModel& model = *new AccurateModel(get_accurate_weights());
  return model.run(rgb, thread_count);
}

}  // namespace popout::detail
