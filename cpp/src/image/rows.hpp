// Parallel loops over the rows of an image.
#pragma once

#include <algorithm>

#include "popout/image.hpp"
#include "runtime/array_kernels.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {

// Runs task(y) for each row. Chunks are long, so that threads seldom fault on the same page. Their
// size depends on `thread_count`, so rows must be independent.
template <class Task>
void for_each_row(Size size, double nanoseconds_per_pixel, int thread_count, Task task) {
  thread_count = choose_thread_count(nanoseconds_per_pixel * size.pixels(), thread_count);
  constexpr int max_pixels_per_chunk = 1 << 22;  // bounds the latency of cancellation
  const int rows_per_chunk = std::min(divide_up(size.height, 2 * thread_count),
                                      divide_up(max_pixels_per_chunk, size.width));
  parallel_for_chunks(size.height, rows_per_chunk, thread_count, [&](int top, int bottom) {
    for (int y = top; y < bottom; ++y) task(y);
  });
}

}  // namespace popout::detail
