#include "runtime/team_size.hpp"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace popout::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How long a team keeps threads that no loop needs, and how long a refused request is not retried.
constexpr auto resize_interval = 100ms;

struct TeamState {
  int size = 1, requested_size = 1;
  Clock::time_point next_resize_time;
};

thread_local TeamState team;
// Held from a probe until the team has started, so that two callers cannot count the same capacity.
std::mutex growth_mutex;

#ifndef _WIN32
// A forked child has none of the team's threads, and libgomp would wait for them forever. So the
// forking thread's team is released first, and both processes start a new one on demand.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] {
      growth_mutex.lock();
      omp_pause_resource_all(omp_pause_soft);
      team = {};
    },
    [] { growth_mutex.unlock(); }, [] { growth_mutex.unlock(); });
#endif

// A thread that only waits for `gate`. Unlike std::thread, it creates no malloc arena, which would
// use address space that the probe had counted as free.
struct ProbeThread {
  bool start() { return pthread_create(&handle, nullptr, wait_for_gate, this) == 0; }

  void join() const {
    pthread_join(handle, nullptr);
#ifdef __linux__
    // A joined thread counts toward RLIMIT_NPROC and pids.max until the kernel releases its id.
    while (sched_getscheduler(id) != -1) std::this_thread::sleep_for(10us);
#endif
  }

  static void* wait_for_gate(void* argument) {
    auto& probe = *static_cast<ProbeThread*>(argument);
#ifdef __linux__
    probe.id = static_cast<int>(syscall(SYS_gettid));
#endif
    const std::lock_guard lock(*probe.gate);
    return nullptr;
  }

  std::mutex* gate;
  pthread_t handle{};
  int id = 0;
};

// Returns how many of `max_count` additional threads can exist at once.
int count_startable_threads(int max_count) {
  std::mutex gate;
  std::vector<ProbeThread> probes(max_count, {.gate = &gate});
  int count = 0;
  gate.lock();
  while (count < max_count && probes[count].start()) ++count;
  gate.unlock();
  for (int i = 0; i < count; ++i) probes[i].join();
  return count;
}

// libgomp exits the process if it cannot create a thread, so the limit is probed first.
void grow_team(int thread_count) {
  const std::lock_guard lock(growth_mutex);
  int size = team.size + count_startable_threads(thread_count - team.size);
#pragma omp parallel num_threads(size)
  if (omp_get_thread_num() == 0) size = omp_get_num_threads();
  team.size = size;
}

}  // namespace

int reserve_team(int thread_count) {
  const Clock::time_point now = Clock::now();
  const bool should_resize = thread_count > team.requested_size || now >= team.next_resize_time;
  if (should_resize || (thread_count == team.requested_size && thread_count == team.size)) {
    if (thread_count > team.size) {
      grow_team(thread_count);
    } else {
      team.size = thread_count;
    }
    team.requested_size = thread_count;
    team.next_resize_time = now + resize_interval;
  }
  return team.size;
}

}  // namespace popout::detail
#endif
