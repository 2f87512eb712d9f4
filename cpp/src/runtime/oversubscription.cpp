#include "runtime/oversubscription.hpp"

#include <algorithm>

#include "runtime/cores.hpp"

#ifdef __linux__
#include <sys/resource.h>
#include <time.h>
#endif

namespace popout::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

// A wake-up on an idle core takes under 0.1 ms, and a scheduler's time slice about 3 ms.
constexpr auto min_stall_time = 500us;
// The cap is halved after this many stalls, each within `stall_window` of the last.
constexpr int max_stall_count = 3;
constexpr auto stall_window = 50ms;
// Long, because each retry wastes those stalls and one spin, which by default lasts up to 20 ms.
constexpr auto backoff_duration = 400ms;

thread_local struct {
  int thread_limit = max_thread_count, stall_count = 0;
  Clock::time_point stall_expiry, next_increase_time;
} backoff;

#ifdef __linux__
nanoseconds read_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

long read_preemption_count() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}
#else
nanoseconds read_cpu_time() { return {}; }
long read_preemption_count() { return 0; }
#endif

}  // namespace

PreemptionTimer::PreemptionTimer()
    : start_time_(Clock::now()),
      start_cpu_time_(read_cpu_time()),
      start_preemption_count_(read_preemption_count()) {}

nanoseconds PreemptionTimer::get_preempted_time() const {
  const nanoseconds elapsed = Clock::now() - start_time_;
  // Without a preemption, time off the core was spent sleeping.
  if (elapsed < min_stall_time || read_preemption_count() == start_preemption_count_) return {};
  return elapsed - (read_cpu_time() - start_cpu_time_);
}

void record_region(int thread_count, nanoseconds duration, nanoseconds stall_time) {
  if (stall_time < min_stall_time || stall_time < duration / 4) return;
  const Clock::time_point now = Clock::now();
  backoff.stall_count = now - duration < backoff.stall_expiry ? backoff.stall_count + 1 : 1;
  backoff.stall_expiry = now + stall_window;
  if (backoff.stall_count < max_stall_count) return;
  backoff.stall_count = 0;
  backoff.thread_limit = std::max(thread_count / 2, 1);
  backoff.next_increase_time = now + backoff_duration;
}

int limit_thread_count(int thread_count) {
  while (backoff.thread_limit < thread_count && Clock::now() >= backoff.next_increase_time) {
    backoff.thread_limit *= 2;
    backoff.next_increase_time += backoff_duration;
  }
  return std::min(thread_count, backoff.thread_limit);
}

}  // namespace popout::detail
