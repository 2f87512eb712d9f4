#include "patches/filter_bank.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "patches/filter_bank_kernels.hpp"
#include "patches/worker_scratch.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

struct TilePlan {
  const TileKernels& kernels;
  Tiling tiling;
  int batch_count;
  double nanoseconds;  // estimated, per filter pair
};

// Larger tiles overlap less, but need more FFT passes and exceed the caches.
TilePlan choose_tile_plan(const PatchImage& image) {
  std::optional<TilePlan> best;
  for (const TileKernels& kernels : filter_bank_kernels().variants) {
    const int step = std::min(kernels.max_step, kernels.tile_size - image.margin());
    if (step < kernels.tile_size / 2) continue;
    const int column_count = divide_up(image.size().width, step);
    const int count = column_count * divide_up(image.size().height, step);
    const int batch_count = divide_up(count, array_kernels().lanes);
    // Transforming the filters costs about half a batch.
    const double nanoseconds = (batch_count + 0.5) * kernels.nanoseconds_per_pair;
    if (best && best->nanoseconds <= nanoseconds) continue;
    best.emplace(TilePlan{
        kernels,
        {.planes = image.view(), .step = step, .column_count = column_count, .count = count},
        batch_count,
        nanoseconds});
  }
  return *best;
}

// Returns the number of leading channels after which `filter` is zero.
int count_used_channels(const float* filter, int length) {
  for (int c = 2; c > 0; --c) {
    for (int i = c; i < length; i += 3) {
      if (filter[i] != 0) return c + 1;
    }
  }
  return 1;
}

}  // namespace

Plane sum_squared_responses(const PatchImage& image, const Eigen::MatrixXd& filters,
                            const Eigen::VectorXd& mean, int thread_count) {
  const int count = static_cast<int>(filters.cols()), pair_count = divide_up(count, 2);
  Eigen::MatrixXf float_filters = Eigen::MatrixXf::Zero(filters.rows(), 2 * pair_count);
  Eigen::VectorXf offsets = Eigen::VectorXf::Zero(2 * pair_count);
  std::vector<int> channel_counts(pair_count);
  for (int i = 0; i < count; ++i) {
    float_filters.col(i) = filters.col(i).cast<float>();
    offsets[i] = static_cast<float>(filters.col(i).dot(mean));
    channel_counts[i / 2] = std::max(
        channel_counts[i / 2], count_used_channels(&float_filters(0, i), image.dimension_count()));
  }

  const TilePlan plan = choose_tile_plan(image);
  const int lanes = array_kernels().lanes, tile_size = plan.kernels.tile_size;
  // Transforming the tiles costs about two pairs.
  thread_count = choose_thread_count((pair_count + 2) * plan.nanoseconds, thread_count);
  WorkerScratch scratch(thread_count, plan.kernels.scratch_size);
  Plane spectra({pair_count, 6 * tile_size * tile_size});
  for (int first = 0; first < pair_count; first += lanes) {
    plan.kernels.transform_filters(&float_filters(0, 2 * first),
                                   std::min(lanes, pair_count - first), image.patch_size(),
                                   spectra.row(first), scratch[0]);
  }

  Plane scores(image.size());
  parallel_for(plan.batch_count, thread_count, [&](int batch, int worker) {
    plan.kernels.score_tiles(plan.tiling, batch,
                             {.spectra = spectra.data(),
                              .offsets = offsets.data(),
                              .channel_counts = channel_counts.data(),
                              .count = pair_count},
                             {scores.data(), scores.width()}, scratch[worker]);
  });
  return scores;
}

}  // namespace popout::detail
