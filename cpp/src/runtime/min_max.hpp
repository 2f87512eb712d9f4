// The closed interval that contains a set of values.
#pragma once

namespace popout::detail {

// Always inlined, so that the linker cannot merge copies compiled for different instruction sets.
template <class T>
struct MinMax {
  [[gnu::always_inline]] T span() const { return max_value - min_value; }
  // The largest absolute value.
  [[gnu::always_inline]] T magnitude() const {
    return -min_value > max_value ? -min_value : max_value;
  }

  T min_value, max_value;
};

}  // namespace popout::detail
