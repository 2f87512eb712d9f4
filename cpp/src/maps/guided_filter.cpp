#include "maps/guided_filter.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/bilinear.hpp"
#include "image/borders.hpp"
#include "maps/guided_filter_kernels.hpp"
#include "runtime/costs.hpp"
#include "runtime/threads.hpp"

namespace popout::detail {
namespace {

// The maximum pixels of a row that are processed together, so that the scratch fits the L1 cache.
constexpr int chunk_size = 512;
// Eight rows of upsampled models, then the colors and alpha. Each row is padded by one vector.
constexpr int model_row_count = 8, color_row_count = 4;
constexpr Size scratch_size{model_row_count + color_row_count, chunk_size + 16};
// A shorter run of saturated pixels is cheaper to evaluate than to skip.
constexpr int min_skip_length = 32;

// Linear interpolation along one axis.
struct AxisInterpolation {
  AxisInterpolation(int input_length, int output_length)
      : indices({1, output_length}),
        weights({1, output_length}),
        output_starts(input_length + 1, output_length) {
    for (int i = output_length - 1; i >= 0; --i) {
      const double position = compute_source_position(i, input_length, output_length);
      indices[i] = static_cast<int>(position);
      weights[i] = static_cast<float>(position - indices[i]);
      output_starts[indices[i]] = i;
    }
  }

  Raster<std::int32_t> indices;    // for each output, the input at or before it
  Plane weights;                   // for each output, the weight of the following input
  std::vector<int> output_starts;  // for each input, the first output whose index it is
};

// The image's colors at the output's size, composited over `background_level`.
class GuideImage {
 public:
  GuideImage(const ImageReader& source, float background_level, Size size, int thread_count)
      : source_(source), background_level_(background_level) {
    if (size == source.size()) return;
    downsampled_ = source.read_premultiplied(size, thread_count);
    if (source.has_transparency()) downsampled_alpha_ = source.read_alpha(size, thread_count);
  }

  // Writes the pixels [begin, end) of row y to the first three `rows`. The fourth is scratch.
  void read_row(int y, int begin, int end, MapView rows) const {
    const int count = end - begin;
    const bool is_full_size = downsampled_[0].empty();
    if (is_full_size) {
      source_.read_colors(y, begin, end, rows.row(0), rows.row(1), rows.row(2));
    } else {
      for (int c = 0; c < 3; ++c) std::copy_n(downsampled_[c].row(y) + begin, count, rows.row(c));
    }
    if (!source_.has_transparency()) return;
    if (is_full_size) source_.read_alpha(y, begin, end, rows.row(3));
    const float* alpha = is_full_size ? rows.row(3) : downsampled_alpha_.row(y) + begin;
    for (int c = 0; c < 3; ++c) {
      float* color = rows.row(c);
      if (is_full_size) array_kernels().multiply(color, alpha, 1, color, count);
      for (int x = 0; x < count; ++x) color[x] += background_level_ * (1 - alpha[x]);
    }
  }

 private:
  const ImageReader& source_;
  float background_level_;
  Planes downsampled_;
  Plane downsampled_alpha_;
};

class GuidedUpsampler {
 public:
  GuidedUpsampler(const Planes& rgb, const Plane& logits, const GuideImage& guide, MapView out)
      : grid_size_(logits.size()),
        coefficients_({4 * grid_size_.height, grid_size_.width}),
        vertical_(grid_size_.height, out.size.height),
        horizontal_(grid_size_.width, out.size.width),
        guide_(guide),
        out_(out) {
    const Planes colors = pad_edges(rgb);
    guided_filter_kernels().fit_models({{colors[0].data(), colors[1].data(), colors[2].data()}},
                                       pad_edges(logits).data(), grid_size_.height,
                                       grid_size_.width, coefficients_.data());
  }

  // Writes the output rows between `grid_row` and the next row of the grid.
  void write_band(int grid_row, Plane& scratch) const {
    const int next_row = std::min(grid_row + 1, grid_size_.height - 1);
    for (const Run& run : find_label_runs(grid_row, next_row)) {
      if (run.label == unknown) {
        for (int begin = run.begin; begin < run.end;
             begin += std::min(chunk_size, run.end - begin)) {
          write_chunk(grid_row, next_row, begin, std::min(chunk_size, run.end - begin), scratch);
        }
        continue;
      }
      for (int y = vertical_.output_starts[grid_row]; y < vertical_.output_starts[grid_row + 1];
           ++y) {
        std::fill(out_.row(y) + run.begin, out_.row(y) + run.end,
                  run.label == foreground ? 1.f : 0.f);
      }
    }
  }

 private:
  // Where a whole window is saturated, its model is a constant, and the guide need not be read.
  enum TrimapLabel : char { background, foreground, unknown };

  struct Run {
    int begin, end;  // output columns
    TrimapLabel label;
  };

  static TrimapLabel merge_labels(TrimapLabel a, TrimapLabel b) { return a == b ? a : unknown; }

  TrimapLabel classify_model(int y, int x) const {
    const float offset = coefficients_(4 * y + 3, x);
    const float gain_sum = std::abs(coefficients_(4 * y, x)) +
                           std::abs(coefficients_(4 * y + 1, x)) +
                           std::abs(coefficients_(4 * y + 2, x));
    if (gain_sum != 0 || std::abs(offset) < saturation_logit) return unknown;
    return offset > 0 ? foreground : background;
  }

  // Splits the band between two grid rows into runs of one label.
  std::vector<Run> find_label_runs(int upper_row, int lower_row) const {
    const int width = grid_size_.width;
    std::vector<TrimapLabel> labels(width + 1);
    for (int x = 0; x < width; ++x) {
      labels[x] = merge_labels(classify_model(upper_row, x), classify_model(lower_row, x));
    }
    labels[width] = labels[width - 1];
    const auto get_label = [&](int x) { return merge_labels(labels[x], labels[x + 1]); };
    std::vector<Run> runs;
    for (int x = 0, end = 0; x < width; x = end) {
      while (end < width && get_label(end) == get_label(x)) ++end;
      Run run{horizontal_.output_starts[x], horizontal_.output_starts[end], get_label(x)};
      if (run.end - run.begin < min_skip_length) run.label = unknown;
      if (!runs.empty() && runs.back().label == run.label) {
        runs.back().end = run.end;
      } else {
        runs.push_back(run);
      }
    }
    return runs;
  }

  void write_chunk(int upper_row, int lower_row, int begin, int count, Plane& scratch) const {
    const GuidedFilterKernels& kernels = guided_filter_kernels();
    const Strided<float> models{scratch.data(), scratch.width()};
    const MapView colors(scratch.row(model_row_count), {color_row_count, scratch.width()});
    kernels.upsample_models({coefficients_.row(4 * upper_row), grid_size_.width},
                            coefficients_.row(4 * lower_row), horizontal_.indices.data() + begin,
                            horizontal_.weights.data() + begin, count, models);
    for (int y = vertical_.output_starts[upper_row]; y < vertical_.output_starts[upper_row + 1];
         ++y) {
      guide_.read_row(y, begin, begin + count, colors);
      kernels.evaluate_models({models.data, models.stride}, vertical_.weights[y], colors.data,
                              1 / saturation_logit, out_.row(y) + begin, count);
    }
  }

  Size grid_size_;
  Plane coefficients_;  // four rows for each grid row, as GuidedFilterKernels defines them
  AxisInterpolation vertical_, horizontal_;
  const GuideImage& guide_;
  MapView out_;
};

}  // namespace

Plane compute_subject_probability(const Plane& logits) {
  Plane probability(logits.size());
  guided_filter_kernels().compute_probability(logits.data(), 1 / saturation_logit,
                                              probability.data(), probability.count());
  return probability;
}

void apply_guided_filter(const ImageReader& source, const WorkingImage& image, const Plane& logits,
                         MapView out, int thread_count) {
  const GuideImage guide(source, image.background_level, out.size, thread_count);
  const GuidedUpsampler upsampler(image.rgb, logits, guide, out);
  thread_count = choose_thread_count(cost::heavy_pass * out.size.pixels(), thread_count);
  std::vector<Plane> scratch(thread_count);
  // A task has many adjacent bands, so that two threads seldom fault on the same page of `out`.
  constexpr int bands_per_task = 4;
  parallel_for(divide_up(logits.height(), bands_per_task), thread_count, [&](int task, int worker) {
    if (scratch[worker].empty()) scratch[worker] = Plane(scratch_size, 0.f);
    const int end = std::min((task + 1) * bands_per_task, logits.height());
    for (int band = task * bands_per_task; band < end; ++band) {
      upsampler.write_band(band, scratch[worker]);
    }
  });
}

}  // namespace popout::detail
