// The part of the C library, math aside, that device code may call.
#pragma once

#include "primitives.h"

extern "C" {
__attribute__((device)) int printf(const char*, ...);
__attribute__((device)) int vprintf(const char*, const char* arguments);
// What printf becomes under _FORTIFY_SOURCE, which only the host's pass, being optimised, obeys.
__attribute__((device)) int __printf_chk(int, const char*, ...);
}

__GRIDSTEP_DEVICE void* malloc(size_t bytes) { return __gridstep_malloc(bytes); }
__GRIDSTEP_DEVICE void free(void* address) { __gridstep_free(address); }

__GRIDSTEP_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__GRIDSTEP_DEVICE void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

__GRIDSTEP_DEVICE long clock() { return __gridstep_clock(); }
__GRIDSTEP_DEVICE long long clock64() { return __gridstep_clock(); }

// What the C library's assert expands to.
__GRIDSTEP_DEVICE void __assert_fail(const char* condition, const char*, unsigned, const char*) {
    __gridstep_assert_fail(condition);
}
__GRIDSTEP_DEVICE void __assertfail(const char* condition, const char*, unsigned, const char*, size_t) {
    __gridstep_assert_fail(condition);
}
__GRIDSTEP_DEVICE void __trap() { __builtin_trap(); }
__GRIDSTEP_DEVICE void __brkpt() { __builtin_trap(); }
