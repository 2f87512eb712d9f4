#include "maps/letterbox.hpp"

#include <algorithm>
#include <cmath>

namespace popout::detail {
namespace {

using Color = std::array<float, 3>;

constexpr float color_tolerance = 6.f / 255;  // allows for JPEG noise
constexpr double max_bar_fraction = 0.45;     // of the image's height or width
constexpr double min_edge_fraction = 0.6;     // of a bar's length, along which it ends in an edge
constexpr int min_line_count = 24;            // so that two bars leave content between them
// A frame has a similar thickness on every side, and encloses a large fraction of the image.
constexpr double max_frame_thickness_ratio = 1.5, min_framed_area_fraction = 0.42;
constexpr int min_frame_edge_count = 3;  // a white sky may hide the fourth edge

// Chroma has less weight than luma, since JPEG bleeds it several pixels into a bar.
constexpr float chroma_weight = 0.3f;

float compute_color_distance(const Color& a, const Color& b) {
  const float red = a[0] - b[0], green = a[1] - b[1], blue = a[2] - b[2];
  return std::max(std::abs(0.3f * red + 0.59f * green + 0.11f * blue),
                  chroma_weight * std::max({std::abs(red), std::abs(green), std::abs(blue)}));
}

enum class Edge { top, bottom, left, right };

// The image as lines parallel to one edge, indexed from that edge inwards.
class BorderScan {
 public:
  BorderScan(const Planes& rgb, Edge edge) : rgb_(rgb) {
    const auto [height, width] = rgb[0].size();
    const bool is_horizontal = edge == Edge::top || edge == Edge::bottom;
    line_count_ = is_horizontal ? height : width;
    line_length_ = is_horizontal ? width : height;
    pixel_stride_ = is_horizontal ? 1 : width;
    line_stride_ = is_horizontal ? width : 1;
    if (edge == Edge::bottom || edge == Edge::right) {
      origin_ = (line_count_ - 1) * line_stride_;
      line_stride_ = -line_stride_;
    }
    corner_color_ = get_color(0, 0);
    while (margin_ <= max_bar_fraction * line_count_ && count_differing(margin_) == 0) ++margin_;
  }

  // The count of leading lines that have only the corner's color.
  int margin() const { return margin_; }

  // The lines in this edge's bar, including the one that mixes bar and content; 0 for no bar.
  int measure_bar(const BorderScan& opposite) const {
    if (has_bar_edge_at(margin_)) return margin_ + 1;
    // Subtitles may interrupt a bar, which is then as thick as the opposite one.
    const bool is_symmetric =
        margin_ > 0 && opposite.has_bar_edge_at(opposite.margin_) &&
        (has_bar_edge_at(opposite.margin_) || has_bar_edge_at(opposite.margin_ - 1));
    return is_symmetric ? opposite.margin_ + 1 : 0;
  }

  // Whether the margin ends in an edge along most of `inner_length`, the distance between the two
  // adjacent margins.
  bool has_frame_edge(int inner_length) const {
    return line_count_ >= min_line_count && margin_ <= max_bar_fraction * line_count_ &&
           count_differing(margin_ + 1) > min_edge_fraction * inner_length;
  }

  // Whether a line between the margins has only the corner's color, as between two objects.
  bool has_gutter(const BorderScan& opposite) const {
    for (int line = margin_; line < line_count_ - opposite.margin_; ++line) {
      if (count_differing(line) == 0) return true;
    }
    return false;
  }

 private:
  Color get_color(int line, int position) const {
    const std::ptrdiff_t index = origin_ + line * line_stride_ + position * pixel_stride_;
    return {rgb_[0][index], rgb_[1][index], rgb_[2][index]};
  }

  // The pixels of `line` that differ from the corner's color.
  int count_differing(int line) const {
    int count = 0;
    for (int i = 0; i < line_length_; ++i) {
      count += compute_color_distance(get_color(line, i), corner_color_) > color_tolerance;
    }
    return count;
  }

  bool has_bar_edge_at(int line) const {
    return line_count_ >= min_line_count && line > 0 && line <= max_bar_fraction * line_count_ &&
           count_differing(line - 1) == 0 &&
           count_differing(line + 1) > min_edge_fraction * line_length_;
  }

  const Planes& rgb_;
  std::ptrdiff_t origin_ = 0, line_stride_, pixel_stride_;
  int line_count_, line_length_, margin_ = 0;
  Color corner_color_;
};

}  // namespace

Box find_content_box(const Planes& rgb, Size image_size) {
  const auto [height, width] = rgb[0].size();
  const Box full_box{0, 0, width, height};
  const BorderScan top(rgb, Edge::top), bottom(rgb, Edge::bottom);
  const BorderScan left(rgb, Edge::left), right(rgb, Edge::right);
  const bool has_margin_rows = top.margin() || bottom.margin();
  const bool has_margin_columns = left.margin() || right.margin();
  if (!has_margin_rows && !has_margin_columns) return full_box;
  if (!has_margin_rows || !has_margin_columns) {
    if (has_margin_rows ? left.has_gutter(right) : top.has_gutter(bottom)) return full_box;
    return {left.measure_bar(right), top.measure_bar(bottom), width - right.measure_bar(left),
            height - bottom.measure_bar(top)};
  }
  // A margin that continues around a corner is either a frame or a product's background.
  const Box inner{left.margin() + 1, top.margin() + 1, width - right.margin() - 1,
                  height - bottom.margin() - 1};
  const double y_scale = 1.0 * image_size.height / height, x_scale = 1.0 * image_size.width / width;
  const auto [min_thickness, max_thickness] =
      std::minmax({(top.margin() + 1) * y_scale, (bottom.margin() + 1) * y_scale,
                   (left.margin() + 1) * x_scale, (right.margin() + 1) * x_scale});
  const bool is_frame =
      max_thickness <= max_frame_thickness_ratio * min_thickness &&
      inner.height() * inner.width() >= min_framed_area_fraction * (height * width) &&
      top.has_frame_edge(inner.width()) + bottom.has_frame_edge(inner.width()) +
              left.has_frame_edge(inner.height()) + right.has_frame_edge(inner.height()) >=
          min_frame_edge_count &&
      !top.has_gutter(bottom) && !left.has_gutter(right);
  return is_frame ? inner : full_box;
}

}  // namespace popout::detail
