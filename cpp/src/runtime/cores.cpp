#include "runtime/cores.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "popout/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

namespace popout {
namespace detail {
namespace {

// Returns the quota in cores. A cgroup without one has "max" in v2 and −1 in v1.
double read_cgroup_quota(const std::string& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

// Returns 0 if the variable is unset. The first number of a list applies to the outermost loops.
int read_omp_num_threads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text ? std::clamp<long>(std::strtol(text, nullptr, 10), 0, max_thread_count) : 0;
}

int count_available_threads() {
#ifdef _OPENMP
  // Inside the host's parallel region, every core already has work.
  return omp_in_parallel() ? 1 : omp_get_max_threads();
#else
  if (const int requested = read_omp_num_threads()) return requested;
#ifdef __linux__
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
#endif
}

}  // namespace

std::optional<int> read_cpu_quota(const std::string& root) {
  double min_quota = HUGE_VAL;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_v2 = controllers.empty();
    if (!is_v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // In a container, `path` may be the host's while the container's cgroup is at the mount point.
    const std::string mount = root + (is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    path += '/';
    for (std::size_t end = 0; (end = path.find('/', end)) != std::string::npos; ++end) {
      min_quota = std::min(min_quota, read_cgroup_quota(mount + path.substr(0, end)));
    }
  }
  if (min_quota > max_thread_count) return std::nullopt;
  return static_cast<int>(std::ceil(min_quota));
}

}  // namespace detail

int default_threads() {
  using namespace detail;
  // OpenMP counts the host's cores, regardless of a container's quota.
  static const int max_count =
      read_omp_num_threads() ? max_thread_count : read_cpu_quota().value_or(max_thread_count);
  return std::clamp(count_available_threads(), 1, max_count);
}

bool has_openmp() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

}  // namespace popout
