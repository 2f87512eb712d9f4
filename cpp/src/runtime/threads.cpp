#include "runtime/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#include "popout/runtime.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/checks.hpp"
#include "runtime/cores.hpp"
#include "runtime/oversubscription.hpp"
#include "runtime/team_size.hpp"

#ifdef _OPENMP
#include <omp.h>

#include "runtime/openmp_task.hpp"
#endif

namespace popout::detail {
namespace {

using Task = std::function<void(int, int)>;

#ifdef _OPENMP
using Clock = std::chrono::steady_clock;

// How many more threads may work on an outermost loop and the loops nested in it.
using ThreadBudget = std::atomic<int>;

// Null unless this thread is executing a task of a parallel loop.
thread_local ThreadBudget* current_budget = nullptr;

// The tasks [first_index, count) of one `parallel_for`, which workers claim by an atomic index.
class Loop {
 public:
  Loop(const Task& task, int first_index, int count, ThreadBudget& budget)
      : task_(task), count_(count), budget_(budget), next_index_(first_index) {}

  // Executes tasks until all are claimed. An exception must not leave an OpenMP region.
  void run_tasks(int worker) noexcept {
    ThreadBudget* const previous_budget = std::exchange(current_budget, &budget_);
    CancellationToken* const previous_token =
        std::exchange(CancellationToken::get_current(), token_);
    try {
      for (int index = next_index_++; index < count_; index = next_index_++) {
        throw_if_cancelled();
        task_(index, worker);
      }
    } catch (...) {
      next_index_ = count_;
      if (!has_failed_.exchange(true)) exception_ = std::current_exception();
    }
    CancellationToken::get_current() = previous_token;
    current_budget = previous_budget;
  }

  // The same for a thread other than the loop's caller, if the budget admits one more.
  void try_run_tasks(int worker) noexcept {
    if (next_index_ >= count_) return;
    if (budget_-- > 0) run_tasks(worker);
    ++budget_;
  }

  void rethrow_exception() const {
    if (exception_) std::rethrow_exception(exception_);
    throw_if_cancelled();
  }

 private:
  const Task& task_;
  const int count_;
  ThreadBudget& budget_;
  CancellationToken* const token_ = CancellationToken::get_current();
  std::atomic<int> next_index_;
  std::atomic<bool> has_failed_{false};
  std::exception_ptr exception_;
};

// Threads that run out of tasks wait at the region's barrier, where they help nested loops.
void run_parallel_region(const Task& task, int first_index, int count, int thread_count) {
  ThreadBudget budget{thread_count - 1};
  Loop loop(task, first_index, count, budget);
  const int team_size = reserve_team(thread_count);
  const Clock::time_point start_time = Clock::now();
  std::atomic<std::chrono::nanoseconds> max_stall_time{};
#pragma omp parallel num_threads(team_size)
  {
    const int worker = omp_get_thread_num();
    const std::chrono::nanoseconds start_delay = Clock::now() - start_time;
    const PreemptionTimer timer;
    if (worker == 0) {
      loop.run_tasks(0);
      ++budget;
    } else if (worker < std::min(thread_count, count)) {
      loop.try_run_tasks(worker);
    }
    // A lost update is harmless, since the backoff needs repeated stalls.
    const std::chrono::nanoseconds stall_time = start_delay + timer.get_preempted_time();
    if (stall_time > max_stall_time.load()) max_stall_time = stall_time;
  }
  record_region(thread_count, Clock::now() - start_time, max_stall_time);
  loop.rethrow_exception();
}

void run_nested_loop(const Task& task, int count, int thread_count) {
  Loop loop(task, 0, count, *current_budget);
  const int worker_count = std::min(thread_count, count);
#pragma omp taskgroup
  {
    for (int worker = 1; worker < worker_count; ++worker) {
      spawn_task([&loop, worker] { loop.try_run_tasks(worker); });
    }
    loop.run_tasks(0);
  }
  loop.rethrow_exception();
}
#endif

}  // namespace

int resolve_thread_count(std::optional<int> threads) {
  if (!threads) return default_threads();
  check_range("threads", *threads, 1, max_thread_count);
  return *threads;
}

int choose_thread_count(double nanoseconds, int thread_count) {
  constexpr double min_nanoseconds_per_thread = 3e4;  // about the cost of waking a thread
  return static_cast<int>(
      std::clamp(nanoseconds / min_nanoseconds_per_thread, 1.0, 1.0 * thread_count));
}

void parallel_for(int count, [[maybe_unused]] int thread_count, const Task& task) {
  for (int index = 0; index < count; ++index) {
#ifdef _OPENMP
    if (thread_count > 1 && count - index > 1) {
      if (current_budget) return run_nested_loop(task, count, thread_count);
      // Inside the host's parallel region, every core already has work.
      const int limit = omp_in_parallel() ? 1 : limit_thread_count(thread_count);
      if (limit > 1) return run_parallel_region(task, index, count, limit);
    }
#endif
    throw_if_cancelled();
    task(index, 0);
  }
}

void parallel_for_chunks(std::int64_t count, std::int64_t chunk_size, int thread_count,
                         const std::function<void(std::int64_t, std::int64_t)>& task) {
  parallel_for(static_cast<int>(divide_up(count, chunk_size)), thread_count, [&](int index, int) {
    task(index * chunk_size, std::min(count, (index + 1) * chunk_size));
  });
}

}  // namespace popout::detail
