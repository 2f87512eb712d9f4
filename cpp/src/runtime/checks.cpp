#include "runtime/checks.hpp"

#include <cmath>

namespace popout::detail {

void check_range(const char* name, double value, double min_value, double max_value) {
  if (!(value >= min_value && value <= max_value)) {
    throw_invalid_argument(name, " must be in [", min_value, ", ", max_value, "], got ", value);
  }
}

void check_positive(const char* name, double value) {
  if (!(value > 0 && std::isfinite(value))) {
    throw_invalid_argument(name, " must be finite and positive, got ", value);
  }
}

void check_unit_interval(const char* name, double value) {
  if (!(value > 0 && value <= 1)) throw_invalid_argument(name, " must be in (0, 1], got ", value);
}

void check_size(const char* name, std::int64_t height, std::int64_t width) {
  if (height < 1 || width < 1) {
    throw_invalid_argument(name, " must not be empty, got height ", height, " and width ", width);
  }
  if (height > max_pixels / width) {
    throw_invalid_argument(name, " must be within the limit of ", max_pixels,
                           " pixels, got height ", height, " and width ", width);
  }
}

}  // namespace popout::detail
