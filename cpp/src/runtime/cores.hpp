// The processor cores that this process may use.
#pragma once

#include <optional>
#include <string>

namespace popout::detail {

inline constexpr int max_thread_count = 1024;

// Returns the lowest CPU quota of this process's cgroups and their ancestors, in cores, rounded up;
// nullopt if there is none. `root` is the directory that contains proc/ and sys/.
std::optional<int> read_cpu_quota(const std::string& root = "");

}  // namespace popout::detail
