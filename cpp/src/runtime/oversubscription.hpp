// Backoff when other processes occupy the cores. A parallel region then loses time, because its
// threads spin at the barrier while one is descheduled. All state is per calling thread.
#pragma once

#include <chrono>

namespace popout::detail {

// Measures how long the scheduler has kept this thread off its core since construction.
class PreemptionTimer {
 public:
  PreemptionTimer();
  // Returns 0 for a time too short to be a stall, and always on systems other than Linux.
  std::chrono::nanoseconds get_preempted_time() const;

 private:
  std::chrono::steady_clock::time_point start_time_;
  std::chrono::nanoseconds start_cpu_time_;
  long start_preemption_count_;
};

// Records a region of `thread_count` threads that took `duration`, in which one thread waited
// `stall_time` for a core.
void record_region(int thread_count, std::chrono::nanoseconds duration,
                   std::chrono::nanoseconds stall_time);

// Caps `thread_count`. Repeated stalls halve the cap, and it doubles after each 400 ms without
// them.
int limit_thread_count(int thread_count);

}  // namespace popout::detail
