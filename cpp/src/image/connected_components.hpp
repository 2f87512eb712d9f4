// Connected component labeling on run-length encoded rows.
#pragma once

#include <algorithm>
#include <vector>

#include "popout/regions.hpp"

namespace popout::detail {

// Columns [begin, end) of row y.
struct RowRun {
  Box box() const { return {begin, y, end, y + 1}; }

  int y, begin, end;
  int label = 0;
};

// Components are 8-connected, and labeled from 0 in the raster order of their first pixels.
struct ConnectedComponents {
  std::vector<RowRun> runs;
  int count = 0;
};

// `runs` must be in raster order.
ConnectedComponents label_runs(std::vector<RowRun> runs);

template <class T, class Predicate>
std::vector<RowRun> find_runs(RasterView<const T> grid, Predicate is_foreground) {
  std::vector<RowRun> runs;
  for (int y = 0; y < grid.size.height; ++y) {
    const T* row = grid.row(y);
    const T* end = row + grid.size.width;
    for (const T* first = row; (first = std::find_if(first, end, is_foreground)) != end;) {
      const T* last = std::find_if_not(first, end, is_foreground);
      runs.push_back({y, static_cast<int>(first - row), static_cast<int>(last - row)});
      first = last;
    }
  }
  return runs;
}

template <class T, class Predicate>
ConnectedComponents label_components(RasterView<const T> grid, Predicate is_foreground) {
  return label_runs(find_runs(grid, is_foreground));
}

}  // namespace popout::detail
