// The memory layout of each channel of the caller's image.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "image/read_kernels.hpp"
#include "popout/image.hpp"

namespace popout::detail {

// A validated ImageView, with its color channels in RGB order.
struct ChannelLayout {
  explicit ChannelLayout(const ImageView& view);

  // These return views of the same memory. The crop must lie inside the image.
  ChannelLayout crop(int top, int left, Size crop_size) const;
  ChannelLayout flip_horizontally() const;
  ChannelLayout transpose() const;
  // Whether each pixel is four adjacent elements, of which the last is alpha.
  bool is_column_major() const;
  // Whether the colors of a row form one array with at most 8 elements per pixel.
  bool is_interleaved() const;
  bool is_packed_rgb() const;
  // Whether pixels are packed fours that end with alpha.
  bool is_packed_with_alpha() const;
  bool is_floating() const;
  bool is_signed_integer() const;

  std::ptrdiff_t get_offset(int y, int x) const { return y * row_stride + x * pixel_stride; }
  // Returns the values at the byte `offsets`, planar, for `count` channels starting at `channel`.
  std::vector<double> gather(int channel, int count,
                             const std::vector<std::ptrdiff_t>& offsets) const;
  ElementRun get_color_run(int channel, int y, int begin, int end) const;
  ElementRun get_alpha_run(int y, int begin, int end) const;
  // Requires is_interleaved(). Spans the color elements of pixels [begin, end) in address order.
  ElementRun get_interleaved_run(int y, int begin, int end) const;

  Size size;
  Element element;
  std::ptrdiff_t element_size;  // in bytes
  int color_count;              // 1 or 3
  bool has_alpha;
  std::array<const unsigned char*, 4> origins;  // red, green, blue and alpha of pixel (0, 0)
  std::ptrdiff_t row_stride, pixel_stride, channel_stride;
};

}  // namespace popout::detail
