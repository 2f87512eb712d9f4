// POPOUT_ASAN is 1 in a build with AddressSanitizer, which GCC and Clang indicate with different
// macros.
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define POPOUT_ASAN 1
#elif defined(__has_feature)
#define POPOUT_ASAN __has_feature(address_sanitizer)
#else
#define POPOUT_ASAN 0
#endif
