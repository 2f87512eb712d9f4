#include "crops/crop_search.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "crops/axis_profile.hpp"
#include "image/boxes.hpp"

namespace popout::detail {
namespace {

// The margin of a tight crop, as a fraction of the subject's longer side.
constexpr double tight_margin = 0.08;
// The margin between an object and the edge of a largest crop, as a fraction of the window.
constexpr double object_margin = 0.05;
// The shorter side of a head-and-shoulders crop, as a multiple of the head's longer side. A head
// with tall hair then still fits in the inscribed circle.
constexpr double portrait_scale = 1.9;

struct Interval {
  int begin, end;
};

// The number of `keep` intervals inside a window, then its overlap with those longer than it.
using Coverage = std::pair<int, std::int64_t>;

Coverage compute_coverage(Interval window, const std::vector<Interval>& keep) {
  Coverage coverage{0, 0};
  for (const auto [begin, end] : keep) {
    const int overlap = std::max(std::min(end, window.end) - std::max(begin, window.begin), 0);
    coverage.first += overlap == end - begin;
    if (end - begin > window.end - window.begin) coverage.second += overlap;
  }
  return coverage;
}

// One axis of the search: a window of `window_length` in an image of `image_length` pixels.
struct AxisSearch {
  AxisSearch(bool horizontal, Size image_size, Size window_size, const std::vector<Box>& boxes)
      : is_horizontal(horizontal),
        image_length(horizontal ? image_size.width : image_size.height),
        window_length(horizontal ? window_size.width : window_size.height) {
    for (const Box box : boxes) keep.push_back(project(box));
  }

  Interval project(Box box) const {
    return is_horizontal ? Interval{box.left, box.right} : Interval{box.top, box.bottom};
  }

  // The offset with the greatest Coverage of `keep`, and then the greatest score(offset).
  template <class Score>
  int maximize(Score score) const {
    const int max_offset = image_length - window_length;
    int best_offset = 0;
    Coverage best_coverage{-1, 0};
    double best_score = 0;
    // From the center outward, so that the most central offset wins a tie.
    for (int step = 0; step <= max_offset; ++step) {
      const int offset = max_offset / 2 + (step % 2 ? (step + 1) / 2 : -step / 2);
      const Coverage coverage = compute_coverage({offset, offset + window_length}, keep);
      if (coverage < best_coverage) continue;
      if (const double value = score(offset);
          coverage > best_coverage || value > best_score + score_epsilon) {
        best_offset = offset;
        best_coverage = coverage;
        best_score = value;
      }
    }
    return best_offset;
  }

  int find_nearest_offset(double target) const {
    return maximize([=](int offset) { return -std::abs(offset - target); });
  }

  int find_most_salient_offset(ConstMapView map) const {
    if (window_length == image_length) return 0;
    const AxisProfile profile(map, is_horizontal);
    return maximize([&](int offset) {
      return profile.score_window(1.0 * offset / image_length,
                                  1.0 * (offset + window_length) / image_length);
    });
  }

  // Shifts `offset` by the least that leaves a margin around the `objects` in the window. Diffuse
  // saliency would otherwise pull the window until its edge touches one.
  int add_margin(int offset, const std::vector<Box>& objects) const {
    const double max_margin = object_margin * window_length;
    Box contents;
    for (const Box box : objects) {
      const auto [begin, end] = project(box);
      if (begin >= offset - max_margin && end <= offset + window_length + max_margin)
        contents = unite_boxes(contents, box);
    }
    const auto [begin, end] = project(contents);
    if (begin == end || end - begin > window_length) return offset;
    const double margin = std::min(max_margin, (window_length - (end - begin)) / 2.0);
    return find_nearest_offset(
        std::min(std::max(1.0 * offset, end + margin - window_length), begin - margin));
  }

  bool is_horizontal;
  int image_length, window_length;
  std::vector<Interval> keep;
};

// The window whose offset along each axis is find_offset(AxisSearch).
template <class FindOffset>
Box position_window(Size image_size, Size window_size, const std::vector<Box>& keep,
                    FindOffset find_offset) {
  const int left = find_offset(AxisSearch(true, image_size, window_size, keep));
  const int top = find_offset(AxisSearch(false, image_size, window_size, keep));
  return {left, top, left + window_size.width, top + window_size.height};
}

int round_length(double length, int max_length) {
  return static_cast<int>(std::clamp(std::round(length), 1.0, 1.0 * max_length));
}

Size compute_max_window(Size image_size, double aspect) {
  return {round_length(image_size.width / aspect, image_size.height),
          round_length(image_size.height * aspect, image_size.width)};
}

// The smallest window of `aspect` with at least this height and width, or else the largest window.
Size compute_min_window(double height, double width, Size image_size, double aspect) {
  height = std::max(height, width / aspect);
  // Rounding the shorter side first keeps the aspect closest.
  height = aspect >= 1 ? std::ceil(height) : std::ceil(height * aspect) / aspect;
  const Size max_size = compute_max_window(image_size, aspect);
  return {round_length(height, max_size.height), round_length(height * aspect, max_size.width)};
}

}  // namespace

Box find_largest_crop(ConstMapView map, const std::vector<Box>& objects, Size image_size,
                      double aspect, const std::vector<Box>& keep) {
  const Size size = compute_max_window(image_size, aspect);
  return position_window(image_size, size, keep, [&](const AxisSearch& axis) {
    return axis.add_margin(axis.find_most_salient_offset(map), objects);
  });
}

Box frame_subject(Box subject, ConstMapView map, Size image_size, double aspect,
                  const std::vector<Box>& keep) {
  const double margins = 2 * tight_margin * std::max(subject.width(), subject.height());
  const Size size =
      compute_min_window(subject.height() + margins, subject.width() + margins, image_size, aspect);
  return position_window(image_size, size, keep, [&](const AxisSearch& axis) {
    const auto [begin, end] = axis.project(subject);
    const int slack = axis.window_length - (end - begin);
    return slack >= 0 ? axis.find_nearest_offset(begin - slack / 2)
                      : axis.find_most_salient_offset(map);
  });
}

Box frame_head(Box head, Size image_size, double aspect, std::vector<Box> keep) {
  Box contents = head;
  for (const Box box : keep) contents = unite_boxes(contents, box);
  keep.push_back(head);
  const double length = portrait_scale * std::max(head.height(), head.width());
  const Size size =
      compute_min_window(std::max<double>(length, contents.height()),
                         std::max<double>(length, contents.width()), image_size, aspect);
  return position_window(image_size, size, keep, [&](const AxisSearch& axis) {
    const auto [begin, end] = axis.project(head);
    const int slack = axis.window_length - (end - begin);
    // Hair rises above the box, so it gets most of a small slack. The shoulders get a large one.
    const double headroom = std::min(0.75 * slack, 0.3 * slack + 0.15 * (end - begin));
    return axis.find_nearest_offset(begin - (axis.is_horizontal ? 0.5 * slack : headroom));
  });
}

}  // namespace popout::detail
