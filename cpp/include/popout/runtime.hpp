// Build information and run-time configuration.
#pragma once

#include <string>
#include <vector>

namespace popout {

std::string version();

/// The vector kernels in use: "avx512", "avx2" or "baseline" (SSE2 or NEON). The default is the
/// fastest that the processor supports. The environment variable POPOUT_ISA, which is read at the
/// first call, overrides it.
std::string instruction_set();

/// The instruction sets that this processor supports, fastest first.
std::vector<std::string> instruction_sets();

/// The default of the `threads` option: the cores available to this process, limited by its
/// container's CPU quota. OMP_NUM_THREADS and omp_set_num_threads override it.
int default_threads();

/// Whether the library was built with OpenMP. If not, every call runs on one thread.
bool has_openmp();

}  // namespace popout
