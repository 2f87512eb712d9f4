#include "image/image_reader.hpp"

#include <algorithm>

#include "image/intensity_statistics.hpp"

namespace popout::detail {
namespace {

// Rows are converted in chunks that fit the L1 cache.
constexpr int chunk_size = 512;
constexpr int max_elements_per_pixel = 8;

}  // namespace

ImageReader::ImageReader(const ImageView& view, NormalizationMode mode)
    : channels_(view),
      alpha_range_(estimate_alpha_range(channels_)),
      color_range_(estimate_color_range(channels_, mode)) {}

ImageReader ImageReader::with_layout(const ChannelLayout& channels) const {
  ImageReader other = *this;
  other.channels_ = channels;
  return other;
}

RowLayout ImageReader::get_interleaved_layout(int pixel_count) const {
  const ElementRun run = channels_.get_interleaved_run(0, 0, pixel_count);
  RowLayout layout{run.count, channels_.pixel_stride / channels_.element_size, {}};
  for (int c = 0; c < 3; ++c)
    layout.offsets[c] = (channels_.origins[c] - run.first) / channels_.element_size;
  return layout;
}

void ImageReader::read_alpha(int y, int begin, int end, float* alpha) const {
  if (!alpha_range_) return std::fill(alpha, alpha + (end - begin), 1.f);
  read_kernels().normalize(channels_.get_alpha_run(y, begin, end), *alpha_range_, alpha);
}

bool ImageReader::has_interleaved_bytes() const {
  return channels_.element == Element::uint8 && channels_.is_interleaved();
}

void ImageReader::read_opaque_bytes(int y, int begin, int end, std::uint8_t* rgba) const {
  const RowLayout layout = get_interleaved_layout(end - begin);
  read_kernels().convert_to_rgba(channels_.get_interleaved_run(y, begin, end), layout.step,
                                 layout.offsets.data(), rgba, end - begin);
}

void ImageReader::read_visible(int y, int begin, int end, const Rows& rows) const {
  const ReadKernels& kernels = read_kernels();
  const bool is_interleaved =
      channels_.is_interleaved() && channels_.pixel_stride != channels_.element_size;
  // `sum_normalized_rows` of one row also prefetches the next row.
  const auto normalize = [&, weight = 1.f](ElementRun run, float* out) {
    run.stride == channels_.element_size
        ? kernels.sum_normalized_rows({run, channels_.row_stride, &weight, 1}, color_range_, out)
        : kernels.normalize(run, color_range_, out);
  };
  alignas(64) float values[(chunk_size + 1) * max_elements_per_pixel];
  for (int chunk_begin = begin; chunk_begin < end; chunk_begin += chunk_size) {
    const int count = std::min(chunk_size, end - chunk_begin), chunk_end = chunk_begin + count,
              offset = chunk_begin - begin;
    if (is_interleaved) {
      const RowLayout layout = get_interleaved_layout(count);
      normalize(channels_.get_interleaved_run(y, chunk_begin, chunk_end), values);
      for (int c = 0; c < channels_.color_count; ++c) {
        kernels.deinterleave(values + layout.offsets[c], layout.step, rows[c] + offset, count);
      }
    } else {
      for (int c = 0; c < channels_.color_count; ++c) {
        normalize(channels_.get_color_run(c, y, chunk_begin, chunk_end), rows[c] + offset);
      }
    }
    if (!alpha_range_) continue;
    float* alpha = rows[3] ? rows[3] + offset : values;
    read_alpha(y, chunk_begin, chunk_end, alpha);
    for (int c = 0; c < channels_.color_count; ++c) {
      float* color = rows[c] + offset;
      kernels.zero_transparent(alpha, color, count);
      if (rows[3]) array_kernels().multiply(color, alpha, 1, color, count);
    }
  }
}

void ImageReader::check_values(const float* values, std::ptrdiff_t count) const {
  if (channels_.is_floating()) check_finite(array_kernels().sum(values, count));
}

void ImageReader::read_colors(int y, int begin, int end, float* red, float* green,
                              float* blue) const {
  const Rows rows{red, green, blue};
  read_visible(y, begin, end, rows);
  for (int c = 0; c < channels_.color_count; ++c) check_values(rows[c], end - begin);
  if (!is_gray()) return;
  std::copy_n(red, end - begin, green);
  std::copy_n(red, end - begin, blue);
}

void ImageReader::read_bytes(int y, int begin, int end, int channel_count,
                             std::uint8_t* out) const {
  if (channel_count == 4 && has_interleaved_bytes() && !alpha_range_)
    return read_opaque_bytes(y, begin, end, out);
  if (channel_count == 3 && has_interleaved_bytes() && channels_.is_packed_rgb()) {
    std::copy_n(channels_.origins[0] + channels_.get_offset(y, begin),
                3 * std::ptrdiff_t{end - begin}, out);
    return;
  }
  alignas(64) float values[4][chunk_size];
  const float* rows[] = {values[0], values[1], values[2], values[3]};
  for (int chunk_begin = begin; chunk_begin < end;
       chunk_begin += chunk_size, out += chunk_size * channel_count) {
    const int chunk_end = std::min(chunk_begin + chunk_size, end);
    read_colors(y, chunk_begin, chunk_end, values[0], values[1], values[2]);
    if (channel_count == 4) read_alpha(y, chunk_begin, chunk_end, values[3]);
    read_kernels().pack_bytes(rows, channel_count, out, chunk_end - chunk_begin);
  }
}

}  // namespace popout::detail
