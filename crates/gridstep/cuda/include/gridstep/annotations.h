// What `gridstep verify` reads. A run checks `__assert` and `__invariant`, and passes over the others.
#pragma once

#include "primitives.h"

__GRIDSTEP_PRIMITIVE void __gridstep_claim_requires(int);
__GRIDSTEP_PRIMITIVE void __gridstep_claim_assume(int);
__GRIDSTEP_PRIMITIVE void __gridstep_claim_invariant(int);

// Functions, since the C library has an `__assert` of its own, and other libraries use these names too.
__GRIDSTEP_DEVICE void __requires(bool condition) { __gridstep_claim_requires(condition); }
__GRIDSTEP_DEVICE void __assume(bool condition) { __gridstep_claim_assume(condition); }
__GRIDSTEP_DEVICE void __assert(bool condition) {
    if (!condition) __builtin_trap();
}
__GRIDSTEP_DEVICE void __invariant(bool condition) {
    __gridstep_claim_invariant(condition);
    __assert(condition);
}
__GRIDSTEP_DEVICE bool __implies(bool premise, bool conclusion) { return !premise || conclusion; }

// So that a source can define them away for other compilers, under `#ifndef`.
#define __requires __requires
#define __assume __assume
#define __assert __assert
#define __invariant __invariant
#define __implies __implies
