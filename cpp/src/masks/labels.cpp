#include "masks/labels.hpp"

#include <functional>
#include <vector>

#include "image/connected_components.hpp"
#include "image/rows.hpp"

namespace popout::detail {

Mask threshold_at_zero(const Map& values) {
  return make_mask(values.size(), [data = values.data()](std::size_t i) { return data[i] > 0; });
}

Mask dilate_bits(const Mask& bits, int radius) {
  const int height = bits.height(), width = bits.width();
  Mask dilated(bits.size(), 0);
  std::vector<std::uint8_t> padded_row(width + 2 * radius);
  const auto merge = [width](const std::uint8_t* in, std::uint8_t* out) {
    std::transform(in, in + width, out, out, std::bit_or<std::uint8_t>());
  };
  for (int y = 0; y < height; ++y) {
    std::fill(padded_row.begin(), padded_row.end(), 0);
    for (int v = std::max(y - radius, 0); v <= std::min(y + radius, height - 1); ++v) {
      merge(bits.row(v), &padded_row[radius]);
    }
    for (int offset = 0; offset <= 2 * radius; ++offset) merge(&padded_row[offset], dilated.row(y));
  }
  return dilated;
}

void flip_small_components(MaskView labels, int label, double max_area,
                           const std::function<float(int, int)>& vote,
                           const std::function<bool(double, double)>& should_keep) {
  const ConnectedComponents components =
      label_components<std::uint8_t>(labels, [=](int value) { return value == label; });
  std::vector<double> areas(components.count), votes(components.count);
  for (const RowRun& run : components.runs) areas[run.label] += run.end - run.begin;
  for (const RowRun& run : components.runs) {
    for (int x = run.begin; x < run.end && areas[run.label] <= max_area; ++x)
      votes[run.label] += vote(run.y, x);
  }
  for (const RowRun& run : components.runs) {
    const double area = areas[run.label];
    if (area > max_area || should_keep(area, votes[run.label] / area)) continue;
    std::fill(labels.row(run.y) + run.begin, labels.row(run.y) + run.end, 1 - label);
  }
}

void upsample_labels_2x(const Mask& coarse, MaskView fine, int thread_count) {
  for_each_row(coarse.size(), cost::pass, thread_count, [&](int y) {
    const int width = fine.size.width;
    const std::uint8_t* in = coarse.row(y);
    std::uint8_t* out = fine.row(2 * y);
    for (int x = 0; x < width / 2; ++x) out[2 * x] = out[2 * x + 1] = in[x];
    out[width - 1] = in[(width - 1) / 2];
    if (2 * y + 1 < fine.size.height) std::copy_n(out, width, fine.row(2 * y + 1));
  });
}

Mask subsample_labels(MaskView labels, Size size) {
  const double row_step = 1.0 * labels.size.height / size.height;
  const double column_step = 1.0 * labels.size.width / size.width;
  Mask result(size);
  for (int y = 0; y < size.height; ++y) {
    const std::uint8_t* row = labels.row(static_cast<int>((y + 0.5) * row_step));
    for (int x = 0; x < size.width; ++x)
      result(y, x) = row[static_cast<int>((x + 0.5) * column_step)];
  }
  return result;
}

}  // namespace popout::detail
