// Calling the core with the GIL released.
#pragma once

#include <pybind11/pybind11.h>

#include "runtime/cancellation.hpp"

namespace popout::bindings {

// Like py::gil_scoped_release, but runs Python's signal handlers periodically. An exception from
// one, such as KeyboardInterrupt, cancels the call.
class ReleasedGil {
 public:
  ReleasedGil();
  ~ReleasedGil();

 private:
  PyThreadState* state_;
  detail::CancellationToken cancellation_token_;
};

template <class Function>
auto call_without_gil(Function function) {
  const ReleasedGil released;
  return function();
}

}  // namespace popout::bindings
