#include "image/channel_layout.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/checks.hpp"

namespace popout::detail {

ChannelLayout::ChannelLayout(const ImageView& view)
    : size(view.size),
      element(view.element),
      element_size(element_bytes(view.element)),
      color_count(channel_count(view.layout) < 3 ? 1 : 3),
      has_alpha(channel_count(view.layout) % 2 == 0),
      row_stride(view.row_stride),
      pixel_stride(view.pixel_stride),
      channel_stride(view.channel_stride) {
  check_size("image", size.height, size.width);
  if (!view.data)
    throw_invalid_argument("image.data must point to the first pixel, got a null pointer");
  const auto* data = static_cast<const unsigned char*>(view.data);
  for (int c = 0; c < 3; ++c) origins[c] = data + (color_count == 3 ? c : 0) * channel_stride;
  origins[3] = has_alpha ? data + color_count * channel_stride : nullptr;
  if (view.layout == Layout::bgr || view.layout == Layout::bgra) std::swap(origins[0], origins[2]);
}

ChannelLayout ChannelLayout::crop(int top, int left, Size crop_size) const {
  ChannelLayout cropped = *this;
  cropped.size = crop_size;
  for (int c = 0; c < 3 + has_alpha; ++c) cropped.origins[c] += get_offset(top, left);
  return cropped;
}

ChannelLayout ChannelLayout::flip_horizontally() const {
  ChannelLayout flipped = crop(0, size.width - 1, size);
  flipped.pixel_stride = -pixel_stride;
  return flipped;
}

ChannelLayout ChannelLayout::transpose() const {
  ChannelLayout transposed = *this;
  std::swap(transposed.size.height, transposed.size.width);
  std::swap(transposed.row_stride, transposed.pixel_stride);
  return transposed;
}

bool ChannelLayout::is_column_major() const {
  if (size.height == 1 || size.width == 1) return size.height > 1;
  return row_stride != 0 && std::abs(row_stride) < std::abs(pixel_stride);
}

bool ChannelLayout::is_interleaved() const {
  const std::ptrdiff_t step = std::abs(pixel_stride);
  return step % element_size == 0 && step >= color_count * element_size &&
         step <= 8 * element_size && (color_count == 1 || std::abs(channel_stride) == element_size);
}

bool ChannelLayout::is_packed_rgb() const {
  return !has_alpha && pixel_stride == 3 * element_size &&
         origins[2] - origins[0] == 2 * element_size;
}

bool ChannelLayout::is_packed_with_alpha() const {
  return has_alpha && color_count == 3 && channel_stride == element_size &&
         std::abs(pixel_stride) == 4 * element_size;
}

bool ChannelLayout::is_floating() const {
  return element == Element::float16 || element == Element::float32 || element == Element::float64;
}

bool ChannelLayout::is_signed_integer() const {
  return element == Element::int8 || element == Element::int16 || element == Element::int32 ||
         element == Element::int64;
}

std::vector<double> ChannelLayout::gather(int channel, int count,
                                          const std::vector<std::ptrdiff_t>& offsets) const {
  std::vector<double> values(count * offsets.size());
  for (int c = 0; c < count; ++c) {
    read_kernels().gather(origins[channel + c], element, offsets.data(), offsets.size(),
                          values.data() + c * offsets.size());
  }
  return values;
}

ElementRun ChannelLayout::get_color_run(int channel, int y, int begin, int end) const {
  return {origins[channel] + get_offset(y, begin), pixel_stride, end - begin, element};
}

ElementRun ChannelLayout::get_alpha_run(int y, int begin, int end) const {
  return get_color_run(3, y, begin, end);
}

ElementRun ChannelLayout::get_interleaved_run(int y, int begin, int end) const {
  const int lowest_x = pixel_stride > 0 ? begin : end - 1;
  return {std::min(origins[0], origins[2]) + get_offset(y, lowest_x), element_size,
          (end - begin - 1) * (std::abs(pixel_stride) / element_size) + color_count, element};
}

}  // namespace popout::detail
