#include "runtime/dispatch.hpp"

#include <algorithm>
#include <cstdlib>

#include "popout/runtime.hpp"
#include "runtime/checks.hpp"

namespace popout {
namespace {

using detail::Isa;

const char* get_isa_name(Isa isa) {
  constexpr const char* names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(isa)];
}

std::vector<Isa> detect_supported_isas() {
  std::vector<Isa> isas;
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::avx512);
  }
  if (avx2) isas.push_back(Isa::avx2);
#endif
  isas.push_back(Isa::baseline);
  return isas;
}

Isa select_isa() {
  const char* forced = std::getenv("POPOUT_ISA");
  std::string choices;
  for (const Isa isa : detect_supported_isas()) {
    if (!forced || !*forced || std::string(forced) == get_isa_name(isa)) return isa;
    choices += (choices.empty() ? "" : ", ") + std::string(get_isa_name(isa));
  }
  detail::throw_invalid_argument("POPOUT_ISA must be one of ", choices, " on this processor, got '",
                                 forced, "'");
}

}  // namespace

Isa detail::active_isa() {
  static const Isa isa = select_isa();
  return isa;
}

std::string version() { return POPOUT_VERSION; }

std::string instruction_set() { return get_isa_name(detail::active_isa()); }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Isa isa : detect_supported_isas()) names.emplace_back(get_isa_name(isa));
  return names;
}

}  // namespace popout
