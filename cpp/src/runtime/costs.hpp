// Approximate single-core costs in nanoseconds per value, for `choose_thread_count`. They only
// select a thread count, so an error of a factor of two is harmless.
#pragma once

namespace popout::detail::cost {

// One multiply-add of a filter or a matrix product whose operands are in the cache.
inline constexpr double multiply_add = 0.04;
// A vector loop that reads and writes each value once.
inline constexpr double pass = 0.3;
// A vector loop that also converts, interleaves or gathers, or takes a root or a logarithm.
inline constexpr double heavy_pass = 1;
// A scalar loop.
inline constexpr double scalar_pass = 4;

}  // namespace popout::detail::cost
