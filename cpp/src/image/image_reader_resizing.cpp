// ImageReader's resizing, which converts and filters in one pass over the image.
#include <algorithm>

#include "image/image_reader.hpp"
#include "image/rows.hpp"

namespace popout::detail {

void ImageReader::read_selection(ChannelSelection selection, int y, int begin, int end,
                                 const Rows& planes) const {
  if (selection == ChannelSelection::alpha) return read_alpha(y, begin, end, planes[0]);
  read_visible(y, begin, end, {planes[0], planes[1], planes[2], planes[channels_.color_count]});
}

// Interleaved rows are filtered vertically before deinterleaving, when there are fewer of them.
RowSource ImageReader::make_row_source(ChannelSelection selection, int plane_count,
                                       const Taps& vertical_taps) const {
  const auto make_weighted_rows = [this, &vertical_taps](int y, ElementRun first) {
    const Tap tap = vertical_taps.taps[y];
    first.first += channels_.get_offset(tap.first, 0);
    return WeightedRows{first, channels_.row_stride, vertical_taps.get_weights(y), tap.count};
  };
  const auto get_planar_layout = [=](std::ptrdiff_t pixel_count) {
    return RowLayout{
        plane_count * pixel_count, 1, {0, pixel_count, 2 * pixel_count, 3 * pixel_count}};
  };
  const bool is_opaque = selection == ChannelSelection::all && !alpha_range_;
  if (is_opaque && channels_.is_interleaved()) {
    return {[this](int pixel_count) { return get_interleaved_layout(pixel_count); },
            [=, this](int y, int begin, int end, float* out, float*) {
              read_kernels().sum_normalized_rows(
                  make_weighted_rows(y, channels_.get_interleaved_run(0, begin, end)), color_range_,
                  out);
            }};
  }
  if (is_opaque && channels_.pixel_stride == channels_.element_size) {
    return {get_planar_layout, [=, this](int y, int begin, int end, float* out, float*) {
              for (int c = 0; c < plane_count; ++c, out += end - begin)
                read_kernels().sum_normalized_rows(
                    make_weighted_rows(y, channels_.get_color_run(c, 0, begin, end)), color_range_,
                    out);
            }};
  }
  if (selection == ChannelSelection::all && alpha_range_ && channels_.is_packed_with_alpha()) {
    return {[this](int pixel_count) {
              RowLayout layout = get_interleaved_layout(pixel_count);
              layout.offsets[3] = layout.offsets[1] + 2;
              ++layout.length;
              return layout;
            },
            [=, this](int y, int begin, int end, float* out, float*) {
              ElementRun run = channels_.get_interleaved_run(0, begin, end);
              ++run.count;  // for the last pixel's alpha
              read_kernels().sum_premultiplied_rows(make_weighted_rows(y, run), color_range_,
                                                    *alpha_range_, out);
            }};
  }
  return {get_planar_layout,
          [=, this, &vertical_taps](int y, int begin, int end, float* out, float* scratch) {
            const std::ptrdiff_t pixel_count = end - begin;
            Rows rows{};
            for (int c = 0; c < plane_count; ++c) rows[c] = scratch + c * pixel_count;
            std::fill_n(out, plane_count * pixel_count, 0.f);
            for (int r = 0; r < vertical_taps.taps[y].count; ++r) {
              read_selection(selection, vertical_taps.taps[y].first + r, begin, end, rows);
              array_kernels().add(scratch, vertical_taps.get_weights(y)[r], out,
                                  plane_count * pixel_count);
            }
          }};
}

std::vector<Plane> ImageReader::read_resized(ChannelSelection selection, Size output_size,
                                             int thread_count) const {
  if (channels_.is_column_major()) {
    std::vector<Plane> planes =
        with_layout(channels_.transpose())
            .read_resized(selection, {output_size.width, output_size.height}, thread_count);
    for (Plane& plane : planes) plane = transpose_plane(plane);
    return planes;
  }
  const int count =
      selection == ChannelSelection::alpha ? 1 : channels_.color_count + has_transparency();
  std::vector<Plane> planes;
  std::vector<MapView> views;
  for (int c = 0; c < count; ++c) views.push_back(planes.emplace_back(output_size));
  thread_count =
      choose_thread_count(count * (cost::multiply_add * channels_.element_size * size().pixels() +
                                   cost::pass * output_size.pixels()),
                          thread_count);

  if (output_size == size()) {
    for_each_row(output_size, cost::pass * count, thread_count, [&](int y) {
      Rows rows{};
      for (int c = 0; c < count; ++c) rows[c] = views[c].row(y);
      read_selection(selection, y, 0, output_size.width, rows);
    });
  } else {
    const Taps vertical_taps = Taps::make_resize(size().height, output_size.height);
    filter_row_source(make_row_source(selection, count, vertical_taps),
                      Taps::make_resize(size().width, output_size.width), views, thread_count, 1);
  }
  for (const Plane& plane : planes) check_values(plane.data(), plane.count());
  return planes;
}

Planes ImageReader::read_premultiplied(Size output_size, int thread_count, Plane* alpha) const {
  std::vector<Plane> planes = read_resized(ChannelSelection::all, output_size, thread_count);
  if (has_transparency() && alpha) *alpha = std::move(planes.back());
  planes.resize(channels_.color_count);
  while (planes.size() < 3) planes.push_back(planes[0].copy());
  return {std::move(planes[0]), std::move(planes[1]), std::move(planes[2])};
}

Plane ImageReader::read_alpha(Size output_size, int thread_count) const {
  return alpha_range_
             ? std::move(read_resized(ChannelSelection::alpha, output_size, thread_count)[0])
             : Plane(output_size, 1.f);
}

void ImageReader::apply_alpha(MapView map, int thread_count) const {
  if (!alpha_range_) return;
  const int width = map.size.width;
  const bool is_same_size = map.size == size();
  Plane weights = is_same_size ? Plane({1, width}) : read_alpha(map.size, thread_count);
  for (int y = 0; y < map.size.height; ++y) {
    if (is_same_size) read_alpha(y, 0, width, weights.data());
    array_kernels().multiply(map.row(y), weights.row(is_same_size ? 0 : y), 1, map.row(y), width);
  }
}

}  // namespace popout::detail
