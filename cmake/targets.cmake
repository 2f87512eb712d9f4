# Kernels are selected by the macro that runtime/dispatch.hpp tests. CMAKE_SYSTEM_PROCESSOR names the
# host in a macOS cross build, and stays x86_64 under -m32.
list(LENGTH CMAKE_OSX_ARCHITECTURES architecture_count)
if(architecture_count GREATER 1)
  message(FATAL_ERROR "popout builds one architecture at a time, got CMAKE_OSX_ARCHITECTURES="
    "${CMAKE_OSX_ARCHITECTURES}; combine the builds with lipo")
endif()
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" POPOUT_TARGET_IS_X86_64)

# Adds the private include directories and compiler flags to `target`. None propagates to dependents.
function(popout_internal_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src)
  target_include_directories(${target} SYSTEM PRIVATE ${eigen_headers})
  # Eigen's own threads would ignore the `threads` option. Renaming its namespace stops the linker
  # from mixing it with a host's Eigen, which may be another version or built for other vectors.
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE Eigen=PopoutEigen)
  # A host's -ffast-math would remove the checks for NaN.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -fno-fast-math -fno-math-errno -fno-trapping-math $<$<BOOL:${POPOUT_WERROR}>:-Werror>)
endfunction()

# Compiles every *.simd.cpp file for the instruction set `isa`, with the flags that follow `lanes`.
# POPOUT_KERNEL_FLAGS and POPOUT_KERNEL_FLAGS_<isa> append flags, for the sanitizer builds.
function(popout_add_kernels isa lanes)
  add_library(popout_${isa} OBJECT ${kernel_sources})
  popout_internal_target(popout_${isa})
  target_compile_definitions(popout_${isa} PRIVATE POPOUT_ISA=${isa} POPOUT_LANES=${lanes})
  # Unoptimized kernels are a hundred times slower, so a host's debug build still optimizes them.
  target_compile_options(popout_${isa} PRIVATE
    -O3 -ffp-contract=fast -fno-exceptions ${ARGN}
    ${POPOUT_KERNEL_FLAGS} ${POPOUT_KERNEL_FLAGS_${isa}})
  # GCC spills AVX vectors with aligned moves, but aligns the Win64 stack to only 16 bytes.
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(popout_${isa} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  target_sources(popout PRIVATE $<TARGET_OBJECTS:popout_${isa}>)
endfunction()
