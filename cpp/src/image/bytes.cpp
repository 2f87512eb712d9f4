#include "image/bytes.hpp"

#include "image/rows.hpp"

namespace popout::detail {

void read_bytes(const ImageReader& reader, int channel_count, std::uint8_t* out, int thread_count) {
  const int width = reader.size().width;
  for_each_row(reader.size(), cost::heavy_pass, thread_count, [&](int y) {
    reader.read_bytes(y, 0, width, channel_count, out + std::ptrdiff_t{y} * width * channel_count);
  });
}

Raster<Rgba> read_rgba(const ImageReader& reader, int thread_count) {
  Raster<Rgba> image(reader.size());
  read_bytes(reader, 4, reinterpret_cast<std::uint8_t*>(image.data()), thread_count);
  return image;
}

}  // namespace popout::detail
