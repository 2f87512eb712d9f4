#include "models/embedded_weights.hpp"

#if defined(__APPLE__)
#define POPOUT_READ_ONLY_SECTION ".section __TEXT,__const\n"
#elif defined(_WIN32)
#define POPOUT_READ_ONLY_SECTION ".section .rdata,\"dr\"\n"
#else
#define POPOUT_READ_ONLY_SECTION ".section .rodata\n"
#endif

// The assembler copies a file in milliseconds, where a compiler would need minutes for an array
// literal. COFF has no section stack, so this returns to .text, the section that compilers assume
// after top-level assembly. cmake/weights.cmake defines each file's path and size.
#define POPOUT_EMBED_FILE(symbol, path)                                                    \
  asm(POPOUT_READ_ONLY_SECTION ".balign 64\n" #symbol ":\n.incbin \"" path "\"\n.text\n"); \
  extern "C" const std::byte symbol[] asm(#symbol)

// Hidden symbols are addressed directly, without the global offset table.
#pragma GCC visibility push(hidden)
POPOUT_EMBED_FILE(popout_fast_weights, POPOUT_FAST_PATH);
POPOUT_EMBED_FILE(popout_accurate_weights, POPOUT_ACCURATE_PATH);
#pragma GCC visibility pop

namespace popout::detail {

nn::Bytes get_fast_weights() { return {popout_fast_weights, POPOUT_FAST_SIZE}; }
nn::Bytes get_accurate_weights() { return {popout_accurate_weights, POPOUT_ACCURATE_SIZE}; }

}  // namespace popout::detail
