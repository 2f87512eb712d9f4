#include "video/scene_cut.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "image/statistics.hpp"
#include "runtime/threads.hpp"

namespace popout::detail::video {
namespace {

// The fraction of mismatched blocks above which a frame is a cut.
constexpr float cut_fraction = 0.5f;
constexpr int block_size = 8;
// Variances are ignored up to min_variance (about one 8-bit level, squared) plus noise_factor times
// the noise variance of the frames.
constexpr float min_variance = 2e-5f, noise_factor = 6;
// A block with fewer samples matches too easily by chance.
constexpr int min_sample_count = 4;
// A block mismatches when its squared error exceeds this fraction of its variance. Between
// unrelated blocks the fraction is at least 1.
constexpr float mismatch_ratio = 0.25f;
// The weight of a block that enters the frame: it is new content, but a pan also produces that.
constexpr float entering_weight = 0.5f;

// Sums over the samples of a block. A sample is a 2×2 mean, which suppresses the aliasing of a
// translated texture.
struct BlockSums {
  float sample_count = 0, in_bounds_count = 0;
  float current[3] = {}, previous[3] = {};
  float squares = 0;  // of both frames
  float squared_errors = 0;
  // The squared checkerboard component of the errors, which estimates their noise variance.
  float noise = 0;

  float compute_variance() const {
    float total = squares;
    for (int c = 0; c < 3; ++c) {
      total -= (current[c] * current[c] + previous[c] * previous[c]) / sample_count;
    }
    return total / (3 * sample_count);
  }
};

std::vector<BlockSums> accumulate_blocks(const PaddedRgb& current, const WarpedFrame& previous) {
  const auto [height, width] = current[0].size();
  const int column_count = divide_up(width, block_size), stride = width + 2;
  std::vector<BlockSums> blocks(divide_up(height, block_size) * column_count);
  for (int y = 0; y < height; y += 2) {
    for (int x = 0; x < width; x += 2) {
      BlockSums& block = blocks[y / block_size * column_count + x / block_size];
      ++block.sample_count;
      block.in_bounds_count += previous.in_bounds.row(y)[x];
      for (int c = 0; c < 3; ++c) {
        const float *a = current[c].row(y) + x, *b = previous.rgb[c].row(y) + x;
        const float a_diagonal = a[0] + a[stride + 1], a_antidiagonal = a[1] + a[stride];
        const float b_diagonal = b[0] + b[stride + 1], b_antidiagonal = b[1] + b[stride];
        const float a_mean = (a_diagonal + a_antidiagonal) / 4;
        const float b_mean = (b_diagonal + b_antidiagonal) / 4;
        const float checkerboard = (a_diagonal - a_antidiagonal - b_diagonal + b_antidiagonal) / 4;
        block.current[c] += a_mean;
        block.previous[c] += b_mean;
        block.squares += a_mean * a_mean + b_mean * b_mean;
        block.squared_errors += (a_mean - b_mean) * (a_mean - b_mean);
        block.noise += checkerboard * checkerboard;
      }
    }
  }
  std::erase_if(blocks,
                [](const BlockSums& block) { return block.sample_count < min_sample_count; });
  return blocks;
}

}  // namespace

bool is_scene_cut(const PaddedRgb& current, const WarpedFrame& previous) {
  const std::vector<BlockSums> blocks = accumulate_blocks(current, previous);
  if (blocks.empty()) return false;
  std::vector<float> noise_variances;
  for (const BlockSums& block : blocks) {
    noise_variances.push_back(block.noise / (3 * block.sample_count));
  }
  const float noise_floor =
      min_variance + noise_factor * compute_median(std::move(noise_variances));

  float textured_weight = 0, mismatched_weight = 0;
  for (const BlockSums& block : blocks) {
    const float error = block.squared_errors / (3 * block.sample_count);
    const float variance = block.compute_variance();
    if (std::max(error, variance) < 2 * noise_floor) continue;
    const float weight = block.in_bounds_count < block.sample_count ? entering_weight : 1;
    textured_weight += weight;
    if (error > noise_floor / 2 + mismatch_ratio * variance) mismatched_weight += weight;
  }
  return mismatched_weight / (textured_weight + 1) > cut_fraction;
}

}  // namespace popout::detail::video
