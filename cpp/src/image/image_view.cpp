#include "popout/image.hpp"
#include "runtime/checks.hpp"

namespace popout {

int element_bytes(Element element) {
  switch (element) {
    case Element::boolean:
    case Element::uint8:
    case Element::int8:
      return 1;
    case Element::uint16:
    case Element::int16:
    case Element::float16:
      return 2;
    case Element::uint32:
    case Element::int32:
    case Element::float32:
      return 4;
    case Element::uint64:
    case Element::int64:
    case Element::float64:
      return 8;
  }
  detail::throw_invalid_argument("image.element must be a popout::Element, got ",
                                 static_cast<int>(element));
}

int channel_count(Layout layout) {
  switch (layout) {
    case Layout::grey:
      return 1;
    case Layout::grey_alpha:
      return 2;
    case Layout::rgb:
    case Layout::bgr:
      return 3;
    case Layout::rgba:
    case Layout::bgra:
      return 4;
  }
  detail::throw_invalid_argument("image.layout must be a popout::Layout, got ",
                                 static_cast<int>(layout));
}

ImageView::ImageView(const void* pixels, Size extent, Layout channels, Element type,
                     std::ptrdiff_t row_bytes)
    : data(pixels), size(extent), layout(channels), element(type) {
  channel_stride = element_bytes(element);
  pixel_stride = channel_stride * channel_count(layout);
  const std::ptrdiff_t packed = pixel_stride * size.width;
  if (row_bytes != 0 && row_bytes < packed && row_bytes > -packed) {
    detail::throw_invalid_argument("row_bytes must be 0 or at least the ", packed,
                                   " bytes of one row, got ", row_bytes,
                                   "; check size, layout and element");
  }
  row_stride = row_bytes ? row_bytes : packed;
}

}  // namespace popout
