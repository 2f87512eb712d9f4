#include "image/connected_components.hpp"

#include <algorithm>
#include <numeric>

namespace popout::detail {

ConnectedComponents label_runs(std::vector<RowRun> runs) {
  const int count = static_cast<int>(runs.size());
  std::vector<int> parent(runs.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto find_root = [&](int i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (int i = 0, above = 0; i < count; ++i) {
    const RowRun& run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].end < run.begin)) {
      ++above;
    }
    for (int j = above; runs[j].y < run.y && runs[j].begin <= run.end; ++j) {
      const int a = find_root(i), b = find_root(j);
      parent[std::max(a, b)] = std::min(a, b);
    }
  }
  int label_count = 0;
  for (int i = 0; i < count; ++i)
    runs[i].label = find_root(i) == i ? label_count++ : runs[find_root(i)].label;
  return {std::move(runs), label_count};
}

}  // namespace popout::detail
