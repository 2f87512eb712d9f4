// Reads the caller's image, of any element type, layout and strides, as floats in [0, 1].
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "image/intensity_range.hpp"
#include "image/plane.hpp"
#include "image/resample.hpp"

namespace popout::detail {

class ImageReader {
 public:
  // Validates `view` and estimates its intensity range. Reading NaN or infinity throws.
  explicit ImageReader(const ImageView& view, NormalizationMode mode = NormalizationMode::analysis);

  // Both return readers of the same memory, with this reader's intensity range. The crop must lie
  // inside the image.
  ImageReader crop(int top, int left, Size size) const {
    return with_layout(channels_.crop(top, left, size));
  }
  ImageReader flip_horizontally() const { return with_layout(channels_.flip_horizontally()); }

  IntensityRange intensity_range() const { return color_range_; }
  void set_intensity_range(IntensityRange range) { color_range_ = range; }

  Size size() const { return channels_.size; }
  bool is_gray() const { return channels_.color_count == 1; }
  // Whether any pixel has alpha < 1.
  bool has_transparency() const { return alpha_range_.has_value(); }

  // These read pixels [begin, end) of row y. Colors have straight alpha, and are 0 where alpha is
  // 0.
  void read_colors(int y, int begin, int end, float* red, float* green, float* blue) const;
  void read_alpha(int y, int begin, int end, float* alpha) const;
  // Writes interleaved RGB (`channel_count` 3) or RGBA (4).
  void read_bytes(int y, int begin, int end, int channel_count, std::uint8_t* out) const;

  // Returns the premultiplied colors resized to `size`. Fills `alpha` only if has_transparency().
  Planes read_premultiplied(Size size, int thread_count, Plane* alpha = nullptr) const;
  // Returns alpha resized to `size`.
  Plane read_alpha(Size size, int thread_count) const;
  // Multiplies `map`, which may have any size, by the image's alpha.
  void apply_alpha(MapView map, int thread_count) const;

 private:
  enum class ChannelSelection { all, alpha };
  using Rows = std::array<float*, 4>;

  ImageReader with_layout(const ChannelLayout& channels) const;
  // Returns one plane for each selected channel, omitting alpha if the image is opaque.
  std::vector<Plane> read_resized(ChannelSelection selection, Size size, int thread_count) const;
  RowSource make_row_source(ChannelSelection selection, int plane_count,
                            const Taps& vertical_taps) const;
  RowLayout get_interleaved_layout(int pixel_count) const;
  bool has_interleaved_bytes() const;
  void read_opaque_bytes(int y, int begin, int end, std::uint8_t* rgba) const;
  // Reads one row of each selected channel. Colors are premultiplied.
  void read_selection(ChannelSelection selection, int y, int begin, int end,
                      const Rows& planes) const;
  // Reads the one or three color channels, zeroed where alpha is 0. If rows[3] is not null, it
  // receives alpha and the colors are premultiplied.
  void read_visible(int y, int begin, int end, const Rows& rows) const;
  void check_values(const float* values, std::ptrdiff_t count) const;

  ChannelLayout channels_;
  std::optional<IntensityRange> alpha_range_;
  IntensityRange color_range_;
};

}  // namespace popout::detail
