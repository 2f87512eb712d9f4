// Parallel loops. This is the core's only interface to OpenMP.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace popout::detail {

// Validates the public `threads` option. nullopt gives default_threads().
int resolve_thread_count(std::optional<int> threads);

// Returns the thread count, at least 1, that a job of `nanoseconds` on one core can use profitably.
// A rough estimate is sufficient.
int choose_thread_count(double nanoseconds, int thread_count);

// Runs task(index, worker) for each index in [0, count), starting them in increasing order.
// `worker` is below the thread count and unique among the loop's concurrent tasks, so it can index
// scratch buffers. Tasks may run serially, so one must not wait for another. A task may call
// parallel_for: nested loops share the outermost loop's threads. The first exception reaches the
// caller. To keep results independent of the thread count, a reduction must not derive its tasks
// from it.
void parallel_for(int count, int thread_count, const std::function<void(int, int)>& task);

// Runs task(begin, end) over [0, count) in chunks of `chunk_size`. The last may be shorter.
void parallel_for_chunks(std::int64_t count, std::int64_t chunk_size, int thread_count,
                         const std::function<void(std::int64_t, std::int64_t)>& task);

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace popout::detail
