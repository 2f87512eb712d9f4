// The size of the calling thread's OpenMP team. All state is per calling thread, as OpenMP's is.
#pragma once

namespace popout::detail {

// Returns `num_threads` for a parallel region in which `thread_count` threads have work, and starts
// those threads. It is less than `thread_count` at the system's thread limit. It is more if a
// larger team ran recently, because libgomp destroys the threads that a region does not include.
int reserve_team(int thread_count);

}  // namespace popout::detail
