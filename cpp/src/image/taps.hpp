// Linear filters along one axis: each output is a weighted sum of consecutive inputs.
#pragma once

#include <vector>

#include "image/resample_kernels.hpp"

namespace popout::detail {

struct Taps {
  // Area averaging to downsample, or linear interpolation with aligned centers to upsample.
  static Taps make_resize(int input_length, int output_length);
  // Centers `kernel`, of odd length, on every `step`-th sample and the last. Edges are reflected.
  static Taps make_convolution(int length, const std::vector<float>& kernel, int step = 1);
  // The same with a Gaussian kernel truncated at 4σ.
  static Taps make_gaussian(int length, double sigma, int step = 1);
  // Linear interpolation from those samples back to all `length`.
  static Taps make_step_interpolation(int length, int step);

  // Appends an output. If its weights equal the previous output's, they share storage.
  void add(int first, const std::vector<float>& tap_weights);
  int size() const { return static_cast<int>(taps.size()); }
  const float* get_weights(int output) const { return weights.data() + taps[output].weights; }

  std::vector<Tap> taps;
  std::vector<float> weights;
};

// Reflects `index` into [0, length) without repeating the edge, as BORDER_REFLECT_101 does.
int reflect_index(int index, int length);

}  // namespace popout::detail
