#include "maps/scale_fusion.hpp"

#include <array>

#include "image/resample.hpp"
#include "image/rows.hpp"
#include "maps/scale_fusion_kernels.hpp"

namespace popout::detail {
namespace {

Taps make_upsampling_taps(int input_length, int covered_extent, int length) {
  Taps taps = Taps::make_resize(input_length, covered_extent);
  taps.taps.resize(length, taps.taps.back());
  return taps;
}

}  // namespace

ScaleMap::ScaleMap(Plane map, Size covered_extent, Size size)
    : vertical_taps(make_upsampling_taps(map.height(), covered_extent.height, size.height)) {
  if (map.width() == size.width) {
    upsampled_rows = std::move(map);
  } else {
    upsampled_rows = Plane({map.height(), size.width});
    filter_rows(map, make_upsampling_taps(map.width(), covered_extent.width, size.width),
                upsampled_rows);
  }
}

Plane average_scale_maps(const std::vector<ScaleMap>& scale_maps, int thread_count) {
  Plane mean({scale_maps[0].vertical_taps.size(), scale_maps[0].upsampled_rows.width()});
  const float scale = 1.f / scale_maps.size();
  for_each_row(mean.size(), cost::pass * scale_maps.size(), thread_count, [&](int y) {
    std::array<const float*, 2 * max_scale_map_count> rows;  // two interpolation rows per map
    std::array<float, 2 * max_scale_map_count> weights;
    int term_count = 0;
    for (const auto& [upsampled_rows, vertical_taps] : scale_maps) {
      for (int t = 0; t < vertical_taps.taps[y].count; ++t, ++term_count) {
        rows[term_count] = upsampled_rows.row(vertical_taps.taps[y].first + t);
        weights[term_count] = vertical_taps.get_weights(y)[t] * scale;
      }
    }
    scale_fusion_kernels().blend_rows(rows.data(), weights.data(), term_count, mean.row(y),
                                      mean.width());
  });
  return mean;
}

}  // namespace popout::detail
