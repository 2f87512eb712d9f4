#include "masks/convex_hull.hpp"

#include <cmath>

namespace popout::detail {
namespace {

// Sets `edge` in each row of `hull` by Andrew's monotone chain. `sign` is 1 for the right edge, and
// -1 for the left.
void trace_edge(const std::vector<RowRun>& runs, int RowRun::* edge, int sign,
                std::vector<RowRun>& hull) {
  const auto compute_slope = [&](const RowRun& a, const RowRun& b) {
    return 1.0 * (b.*edge - a.*edge) / (b.y - a.y);
  };
  std::vector<RowRun> chain;
  for (const RowRun& run : runs) {
    if (!chain.empty() && chain.back().y == run.y) {
      if (sign < 0) continue;
      chain.pop_back();
    }
    while (chain.size() >= 2 && sign * compute_slope(chain.end()[-2], chain.back()) <=
                                    sign * compute_slope(chain.back(), run)) {
      chain.pop_back();
    }
    chain.push_back(run);
  }
  hull.front().*edge = chain.front().*edge;
  for (std::size_t i = 1; i < chain.size(); ++i) {
    const RowRun& start = chain[i - 1];
    for (int y = start.y + 1; y <= chain[i].y; ++y) {
      hull[y - runs.front().y].*edge =
          start.*edge +
          static_cast<int>(std::lround(compute_slope(start, chain[i]) * (y - start.y)));
    }
  }
}

}  // namespace

std::vector<RowRun> compute_convex_hull(const std::vector<RowRun>& runs) {
  if (runs.empty()) return {};
  std::vector<RowRun> hull(runs.back().y + 1 - runs.front().y, runs.front());
  for (std::size_t i = 1; i < hull.size(); ++i) hull[i].y = hull[i - 1].y + 1;
  trace_edge(runs, &RowRun::begin, -1, hull);
  trace_edge(runs, &RowRun::end, 1, hull);
  return hull;
}

}  // namespace popout::detail
