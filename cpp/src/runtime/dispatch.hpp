// Run-time selection of kernel tables by instruction set.
//
// A header declares a struct of function pointers with POPOUT_DECLARE_KERNELS. A *.simd.cpp file,
// which is compiled once per instruction set, passes its designated initializers to
// POPOUT_DEFINE_KERNELS. Callers write `name().function(...)`.
#pragma once

namespace popout::detail {

enum class Isa { baseline, avx2, avx512 };

Isa active_isa();

}  // namespace popout::detail

#ifdef __x86_64__
#define POPOUT_DECLARE_KERNELS(Table, name)                       \
  extern const Table name##_baseline, name##_avx2, name##_avx512; \
  inline const Table& name() {                                    \
    const Isa isa = active_isa();                                 \
    if (isa == Isa::avx512) return name##_avx512;                 \
    return isa == Isa::avx2 ? name##_avx2 : name##_baseline;      \
  }
#else
#define POPOUT_DECLARE_KERNELS(Table, name) \
  extern const Table name##_baseline;       \
  inline const Table& name() { return name##_baseline; }
#endif

#define POPOUT_PASTE(name, isa) name##_##isa
#define POPOUT_TABLE_NAME(name, isa) POPOUT_PASTE(name, isa)
#define POPOUT_DEFINE_KERNELS(Table, name, ...) \
  const Table POPOUT_TABLE_NAME(name, POPOUT_ISA) { __VA_ARGS__ }
