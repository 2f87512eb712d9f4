#include "gil.hpp"

#include <exception>

namespace popout::bindings {
namespace {

void run_signal_handlers(PyThreadState* state) {
  PyEval_RestoreThread(state);
  const std::exception_ptr exception =
      PyErr_CheckSignals() ? std::make_exception_ptr(pybind11::error_already_set()) : nullptr;
  PyEval_SaveThread();
  if (exception) std::rethrow_exception(exception);
}

}  // namespace

ReleasedGil::ReleasedGil()
    : state_(PyEval_SaveThread()), cancellation_token_([this] { run_signal_handlers(state_); }) {}

ReleasedGil::~ReleasedGil() { PyEval_RestoreThread(state_); }

}  // namespace popout::bindings
