#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "image/plane.hpp"
#include "popout/runtime.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/cores.hpp"
#include "runtime/oversubscription.hpp"
#include "runtime/sanitizer.hpp"
#include "runtime/threads.hpp"

#if POPOUT_ASAN
#include <sanitizer/asan_interface.h>
#endif

#ifdef _OPENMP
#include <omp.h>
#endif

using namespace popout::detail;

namespace {

template <class Condition>
void wait_until(Condition condition, std::chrono::seconds timeout = std::chrono::seconds(60)) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("timeout");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// A new thread has no oversubscription history, so its first loop is always a parallel region.
template <class Function>
void run_on_new_thread(Function function) {
  std::async(std::launch::async, function).get();
}

}  // namespace

TEST_CASE("parallel_for_chunks visits each index once") {
  std::vector<int> runs(1000);
  parallel_for_chunks(1000, 7, 4, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) ++runs[i];
  });
  CHECK(std::count(runs.begin(), runs.end(), 1) == 1000);
}

TEST_CASE("parallel_for nests within the outer thread count with unique worker indices") {
  parallel_for(8, 8, [](int, int) {});  // makes the team larger than the next loop's thread count
  std::atomic<int> running_count{0}, violation_count{0}, completed_count{0};
  parallel_for(5, 3, [&](int, int) {
    std::atomic<bool> is_worker_busy[3] = {};
    parallel_for(20, 3, [&](int, int worker) {
      violation_count += (++running_count > 3) + is_worker_busy[worker].exchange(true);
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      is_worker_busy[worker] = false;
      --running_count, ++completed_count;
    });
  });
  CHECK(violation_count == 0);
  CHECK(completed_count == 100);
}

TEST_CASE("parallel_for rethrows an exception from any task") {
  for (const int failing_index : {0, 13, 63}) {
    const auto task = [=](int index, int) {
      if (index == failing_index) throw std::length_error("from a task");
    };
    CHECK_THROWS_WITH_AS(parallel_for(64, 4, task), "from a task", std::length_error);
  }
}

TEST_CASE("parallel_for supports concurrent callers") {
  std::vector<std::vector<int>> runs(4, std::vector<int>(64));
  std::vector<std::thread> callers;
  for (auto& caller_runs : runs) {
    callers.emplace_back([&caller_runs] {
      for (int round = 0; round < 200; ++round) {
        parallel_for(8, 3, [&](int i, int) {
          parallel_for(8, 3, [&](int j, int) { ++caller_runs[8 * i + j]; });
        });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  for (const auto& caller_runs : runs)
    CHECK(std::count(caller_runs.begin(), caller_runs.end(), 200) == 64);
}

TEST_CASE("run_detached_until_cancelled throws when the token is canceled") {
  const CancellationToken token([] { throw std::length_error("from the poll"); });
  const auto should_stop = std::make_shared<std::atomic<bool>>(false);
  const auto wait_for_stop = [=] { wait_until([&] { return should_stop->load(); }); };
  CHECK_THROWS_AS(run_detached_until_cancelled(wait_for_stop), std::length_error);
  *should_stop = true;
}

#ifdef _OPENMP
TEST_CASE("parallel_for runs tasks concurrently on an OpenMP team") {
  run_on_new_thread([] {
    std::atomic<int> started_count{0};
    parallel_for(3, 3, [&](int, int worker) {
      CHECK(omp_get_num_threads() == 3);
      CHECK(omp_get_thread_num() == worker);
      ++started_count;
      wait_until([&] { return started_count == 3; });
    });
  });
}

TEST_CASE("parallel_for runs a nested loop on the idle caller or worker") {
  for (const int nesting_worker : {0, 1}) {
    run_on_new_thread([=] {
      const auto run_two_concurrent_tasks = [](auto task) {
        std::atomic<int> started_count{0};
        parallel_for(2, 2, [&](int, int worker) {
          ++started_count;
          wait_until([&] { return started_count == 2; });
          task(worker);
        });
      };
      CHECK_NOTHROW(run_two_concurrent_tasks([&](int worker) {
        if (worker == nesting_worker) run_two_concurrent_tasks([](int) {});
      }));
    });
  }
}

TEST_CASE("parallel_for cancels a worker while the caller waits at the barrier") {
  for (const int thread_count : {2, 6}) {
    run_on_new_thread([=] {
      const CancellationToken token([] { throw std::length_error("from the poll"); });
      std::atomic<bool> has_worker_started{false};
      const auto task = [&](int, int worker) {
        if (worker == 0) return wait_until([&] { return has_worker_started.load(); });
        if (has_worker_started.exchange(true)) return;
        wait_until([] {
          throw_if_cancelled();
          return false;
        });
      };
      CHECK_THROWS_AS(parallel_for(2, thread_count, task), std::length_error);
    });
  }
}

TEST_CASE("parallel_for runs serially inside the host's parallel region") {
  std::atomic<int> task_count{0}, violation_count{0};
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < 6; ++i) {
    violation_count += popout::default_threads() != 1;
    parallel_for(10, 4, [&](int, int worker) {
      ++task_count;
      violation_count += worker != 0 || omp_get_level() != 1;
    });
  }
  CHECK(task_count == 60);
  CHECK(violation_count == 0);
}

TEST_CASE("limit_thread_count halves only after repeated significant stalls") {
  run_on_new_thread([] {
    using namespace std::chrono_literals;
    for (int i = 0; i < 10; ++i) {
      record_region(8, 200us, 100us);
      record_region(8, 1s, 10ms);
    }
    for (const int expected : {8, 8, 4}) {
      record_region(8, 10s, 5s);
      CHECK(limit_thread_count(8) == expected);
    }
  });
}

TEST_CASE("parallel_for opens a region for the remaining tasks when the backoff expires") {
  run_on_new_thread([] {
    for (int i = 0; i < 3; ++i) record_region(2, std::chrono::seconds(10), std::chrono::seconds(5));
    std::vector<int> team_sizes(3);
    parallel_for(3, 2, [&](int index, int) {
      team_sizes[index] = omp_get_num_threads();
      if (index == 0) wait_until([] { return limit_thread_count(2) == 2; });
    });
    CHECK(team_sizes == std::vector{1, 2, 2});
  });
}
#endif

TEST_CASE("read_cpu_quota returns the minimum over the cgroup hierarchy") {
  namespace fs = std::filesystem;
  const auto read_quota = [](const char* groups, const std::map<std::string, std::string>& files) {
    const fs::path root = fs::temp_directory_path() / std::to_string(std::random_device()());
    const auto write = [](const fs::path& path, const std::string& text) {
      fs::create_directories(path.parent_path());
      std::ofstream(path) << text << '\n';
    };
    write(root / "proc/self/cgroup", groups);
    for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
    const int cores = read_cpu_quota(root.string()).value_or(0);
    fs::remove_all(root);
    return cores;
  };
  CHECK(read_quota("0::/", {}) == 0);
  CHECK(read_quota("0::/", {{"cpu.max", "max 100000"}}) == 0);
  CHECK(read_quota("0::/", {{"cpu.max", "20000 100000"}}) == 1);
  CHECK(read_quota("0::/a/b", {{"a/b/cpu.max", "150000 100000"}}) == 2);
  CHECK(read_quota("0::/a/b", {{"a/cpu.max", "3000 1000"}, {"a/b/cpu.max", "8000 1000"}}) == 3);
  const char* v1 = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/";
  CHECK(read_quota(v1, {{"cpu/cpu.cfs_quota_us", "4000"}, {"cpu/cpu.cfs_period_us", "1000"}}) == 4);
  CHECK(read_quota(v1, {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "1000"}}) == 0);
}

TEST_CASE("Plane is aligned and zero-padded when its memory is reused") {
  for (const int width : {5000, 4900, 4500, 1}) {
    const Plane plane({3, width}, 1.f);
    CHECK(reinterpret_cast<std::uintptr_t>(plane.data()) % 64 == 0);
#if POPOUT_ASAN
    CHECK(__asan_address_is_poisoned(plane.data() - 1));
    CHECK(__asan_address_is_poisoned(plane.end()));
    __asan_unpoison_memory_region(plane.end(), 128 * sizeof(float));
#endif
    CHECK(std::count(plane.end(), plane.end() + 128, 0.f) == 128);
  }
}
