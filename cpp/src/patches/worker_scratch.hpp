// One scratch buffer per worker of a `parallel_for`, allocated on first use.
#pragma once

#include <cstddef>
#include <vector>

#include "image/plane.hpp"

namespace popout::detail {

class WorkerScratch {
 public:
  WorkerScratch(int thread_count, std::size_t float_count)
      : planes_(thread_count), float_count_(float_count) {}

  float* operator[](int worker) {
    if (planes_[worker].empty()) planes_[worker] = Plane({1, static_cast<int>(float_count_)});
    return planes_[worker].data();
  }

 private:
  std::vector<Plane> planes_;
  std::size_t float_count_;
};

}  // namespace popout::detail
