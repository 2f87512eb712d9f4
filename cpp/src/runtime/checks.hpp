// Argument validation. Messages have the form "NAME must be CONSTRAINT, got VALUE".
#pragma once

#include <cstdint>
#include <cstdlib>
#include <locale>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "popout/image.hpp"

namespace popout::detail {

template <class... Parts>
[[noreturn]] void throw_invalid_argument(const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message.precision(12);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

// These also reject NaN.
void check_range(const char* name, double value, double min_value, double max_value);
void check_positive(const char* name, double value);
// Requires 0 < value <= 1.
void check_unit_interval(const char* name, double value);
// Requires at least 1×1 and at most max_pixels.
void check_size(const char* name, std::int64_t height, std::int64_t width);

template <class T>
void check_buffer(const char* name, const RasterView<T>& buffer) {
  check_size(name, buffer.size.height, buffer.size.width);
  if (!buffer.data)
    throw_invalid_argument(name, ".data must point to the first value, got a null pointer");
  if (buffer.size.height > 1 && buffer.size.width > std::abs(buffer.stride)) {
    throw_invalid_argument(name, ".stride must be at least the width, ", buffer.size.width,
                           ", got ", buffer.stride);
  }
}

}  // namespace popout::detail
