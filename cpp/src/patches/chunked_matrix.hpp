// A matrix with one column per sample, computed in chunks on demand.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "patches/feature_matrix.hpp"
#include "runtime/cancellation.hpp"

namespace popout::detail {

// For very small patches the matrix would be many times the image's size, so only the chunks of the
// first `max_cached_count` columns are cached, and the rest are recomputed on each visit.
class ChunkedMatrix {
 public:
  // Small enough to sum in float and to fit in the L2 cache.
  static constexpr int chunk_size = 1024;
  using ChunkFactory = std::function<FeatureMatrix(int first, int count)>;

  ChunkedMatrix(int column_count, int max_cached_count, ChunkFactory make_chunk)
      : column_count_(column_count),
        cache_(divide_up(std::min(column_count, max_cached_count), chunk_size)),
        make_chunk_(std::move(make_chunk)) {}

  int column_count() const { return column_count_; }
  int chunk_count() const { return divide_up(column_count_, chunk_size); }

  // Returns visit(chunk) for the chunk that starts at column `first`. Concurrent calls must be for
  // different chunks.
  template <class Visit>
  auto visit_chunk(int first, Visit visit) {
    throw_if_cancelled();
    const int index = first / chunk_size, count = std::min(chunk_size, column_count_ - first);
    if (index >= std::ssize(cache_)) return visit(make_chunk_(first, count));
    if (!cache_[index]) cache_[index] = make_chunk_(first, count);
    return visit(*cache_[index]);
  }

  // Calls visit(chunk, first_column, worker) for each chunk, in a `parallel_for`.
  template <class Visit>
  void for_each_chunk(int thread_count, Visit visit) {
    parallel_for(chunk_count(), thread_count, [&](int index, int worker) {
      const int first = index * chunk_size;
      visit_chunk(first, [&](const FeatureMatrix& chunk) { visit(chunk, first, worker); });
    });
  }

 private:
  int column_count_;
  std::vector<std::optional<FeatureMatrix>> cache_;
  ChunkFactory make_chunk_;
};

}  // namespace popout::detail
