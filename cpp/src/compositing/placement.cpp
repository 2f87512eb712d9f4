#include "compositing/placement.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "compositing/scaling.hpp"
#include "image/boxes.hpp"
#include "runtime/checks.hpp"

namespace popout::detail {
namespace {

// A disk of diameter d that only touches the border covers about sqrt(2 d) of its pixels. A subject
// counts as cut off if it covers more than this multiple of sqrt(d).
constexpr double min_contact_factor = 1.6;

// Returns an empty box if no pixel is visible.
Box find_visible_box(const Raster<Rgba>& layer) {
  const auto is_visible = [](Rgba pixel) { return pixel.a != 0; };
  Box box;
  for (int y = 0; y < layer.height(); ++y) {
    const Rgba *row = layer.row(y), *end = layer.row(y + 1);
    const Rgba* first = std::find_if(row, end, is_visible);
    if (first == end) continue;
    end = std::find_if(std::reverse_iterator(end), std::reverse_iterator(first), is_visible).base();
    box = unite_boxes(box, {static_cast<int>(first - row), y, static_cast<int>(end - row), y + 1});
  }
  return box;
}

// `edge` is the part of the image's outermost row or column beside the subject's box.
bool is_cut_off_at(const Raster<Rgba>& layer, Box edge) {
  int contact_count = 0;
  for (int y = edge.top; y < edge.bottom; ++y) {
    for (int x = edge.left; x < edge.right; ++x) contact_count += layer(y, x).a > 127;
  }
  return contact_count > min_contact_factor * std::sqrt(edge.width() * edge.height());
}

// The layout along the horizontal or the vertical axis.
struct Axis {
  struct Side {
    bool is_cut_off;
    int padding;
  };

  int count_margins() const { return !before.is_cut_off + !after.is_cut_off; }
  int sum_padding() const {
    return !before.is_cut_off * before.padding + !after.is_cut_off * after.padding;
  }
  double compute_available_length(int output_length, double margin) const {
    return output_length * (1 - count_margins() * margin) - sum_padding();
  }
  std::int64_t compute_output_length(int subject_length, double margin) const {
    const double content_length = 1.0 * subject_length + sum_padding();
    const double margin_length = margin * content_length / (1 - count_margins() * margin);
    return std::llround(content_length +
                        count_margins() * std::min(std::round(margin_length), 1.0 * max_pixels));
  }
  int compute_offset(int subject_length, int output_length) const {
    const int slack = output_length - subject_length;
    if (before.is_cut_off != after.is_cut_off) return before.is_cut_off ? 0 : slack;
    return (slack + (before.is_cut_off ? 0 : before.padding - after.padding)) / 2;
  }

  Side before, after;
};

}  // namespace

Placement place_subject(const Raster<Rgba>& layer, std::optional<Size> canvas_size, double margin,
                        Padding padding) {
  const auto [height, width] = layer.size();
  Box box = find_visible_box(layer);
  if (box.width() == 0) {
    if (!canvas_size) return make_identity_placement(layer.size());
    box = {0, 0, width, height};
  }
  Axis horizontal{{is_cut_off_at(layer, {0, box.top, 1, box.bottom}), padding.left},
                  {is_cut_off_at(layer, {width - 1, box.top, width, box.bottom}), padding.right}};
  Axis vertical{{is_cut_off_at(layer, {box.left, 0, box.right, 1}), padding.top},
                {is_cut_off_at(layer, {box.left, height - 1, box.right, height}), padding.bottom}};
  // A subject that touches all four edges was cropped to its bounding box, and is complete.
  if (horizontal.count_margins() + vertical.count_margins() == 0) {
    horizontal = {{false, padding.left}, {false, padding.right}};
    vertical = {{false, padding.top}, {false, padding.bottom}};
  }

  Size size{box.height(), box.width()};
  if (canvas_size) {
    const double available_height = vertical.compute_available_length(canvas_size->height, margin);
    const double available_width = horizontal.compute_available_length(canvas_size->width, margin);
    if (std::min(available_height, available_width) <= 0) {
      throw_invalid_argument(
          "size must leave room for the subject inside margin, feather, outline and shadow, got "
          "width ",
          canvas_size->width, " and height ", canvas_size->height);
    }
    const double scale = std::min(available_height / size.height, available_width / size.width);
    size = {std::max(static_cast<int>(std::lround(size.height * scale)), 1),
            std::max(static_cast<int>(std::lround(size.width * scale)), 1)};
  } else {
    const std::int64_t output_height = vertical.compute_output_length(size.height, margin);
    const std::int64_t output_width = horizontal.compute_output_length(size.width, margin);
    check_size("the trimmed subject with its margin", output_height, output_width);
    canvas_size = Size{static_cast<int>(output_height), static_cast<int>(output_width)};
  }
  const int left = horizontal.compute_offset(size.width, canvas_size->width);
  const int top = vertical.compute_offset(size.height, canvas_size->height);
  return {*canvas_size, box, {left, top, left + size.width, top + size.height}};
}

Raster<Rgba> apply_placement(const Raster<Rgba>& layer, const Placement& placement,
                             int thread_count) {
  const auto [output_size, source, target] = placement;
  const ImageView subject(&layer(source.top, source.left), {source.height(), source.width()},
                          Layout::rgba, Element::uint8,
                          layer.width() * std::ptrdiff_t{sizeof(Rgba)});
  Raster<Rgba> output(output_size, Rgba{});
  scale_image(ImageReader(subject, NormalizationMode::display),
              {&output(target.top, target.left), {target.height(), target.width()}, output.width()},
              thread_count);
  return output;
}

}  // namespace popout::detail
