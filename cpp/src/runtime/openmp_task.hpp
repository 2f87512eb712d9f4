// Creation of OpenMP tasks. Include this only if _OPENMP is defined.
#pragma once

namespace popout::detail {

// Queues `function` for any thread of the current team. It must not throw.
template <class Function>
void spawn_task(Function function) {
  // LLVM's runtime keeps freed tasks of up to 8 KiB in lists that outlive the thread that created
  // them, and then accesses freed memory. A larger task bypasses those lists.
  struct {
    Function function;
    char padding[8192];
  } payload{function, {}};
#pragma omp task firstprivate(payload)
  payload.function();
}

}  // namespace popout::detail
