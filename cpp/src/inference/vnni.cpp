#include "inference/transformer_kernels.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace popout::detail::nn {
namespace {

struct VnniSupport {
  bool avx2 = false, avx512 = false;
};

// Older compilers' __builtin_cpu_supports does not know AVX-VNNI.
VnniSupport detect_vnni() {
  VnniSupport support;
#ifdef __x86_64__
  constexpr unsigned avx512_vnni_bit = 1 << 11, avx_vnni_bit = 1 << 4;
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return support;
  support.avx512 = ecx & avx512_vnni_bit;
  const bool has_subleaf_1 = eax >= 1;
  support.avx2 =
      has_subleaf_1 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & avx_vnni_bit);
#endif
  return support;
}

}  // namespace

bool has_vnni(Isa isa) {
  static const VnniSupport support = detect_vnni();
  return isa == Isa::avx512 ? support.avx512 : isa == Isa::avx2 && support.avx2;
}

}  // namespace popout::detail::nn
