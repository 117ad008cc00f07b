// Functions that are never defined: the front end turns each call into the engine's own operations.
//
// `__gridstep_NAME` is OpenCL C's built-in NAME where there is one, and its first parameter gives the signedness. Those
// that one family alone needs are declared beside it.
#pragma once

#include "attributes.h"

#define __GRIDSTEP_PRIMITIVE __attribute__((device, nothrow))

#define __GRIDSTEP_EACH_INTEGER(DEFINE) \
    DEFINE(int) DEFINE(unsigned) DEFINE(long) DEFINE(unsigned long) DEFINE(long long) DEFINE(unsigned long long)
#define __GRIDSTEP_EACH_NUMBER(DEFINE) __GRIDSTEP_EACH_INTEGER(DEFINE) DEFINE(float) DEFINE(double)

namespace __gridstep {
enum order : int { relaxed = 0, acquire = 2, release = 3, acq_rel = 4 };
enum scope : int { block_scope = 1, device_scope = 2, system_scope = 3 };
enum space : int { global_space = 0, shared_space = 1, local_space = 2, constant_space = 3 };
constexpr unsigned all_lanes = 0xffffffff;
} // namespace __gridstep

#define __GRIDSTEP_DECLARE(Type) \
    __GRIDSTEP_PRIMITIVE Type __gridstep_min(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_max(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_clamp(Type, Type low, Type high); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_warp_shuffle(unsigned mask, Type, int source_lane); \
    __GRIDSTEP_PRIMITIVE unsigned __gridstep_warp_match(unsigned mask, Type);
__GRIDSTEP_EACH_NUMBER(__GRIDSTEP_DECLARE)
#undef __GRIDSTEP_DECLARE

#define __GRIDSTEP_DECLARE(Type) \
    __GRIDSTEP_PRIMITIVE Type __gridstep_abs(Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_abs_diff(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_hadd(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_rhadd(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_mul_hi(Type, Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_clz(Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_ctz(Type); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_popcount(Type);
__GRIDSTEP_EACH_INTEGER(__GRIDSTEP_DECLARE)
#undef __GRIDSTEP_DECLARE

// An order or a scope must be a constant right at the call.
#define __GRIDSTEP_DECLARE(Type) \
    __GRIDSTEP_PRIMITIVE Type __gridstep_atomic_load_explicit(const Type*, int order, int scope); \
    __GRIDSTEP_PRIMITIVE Type __gridstep_atomic_cas_explicit(Type*, Type expected, Type desired, int order, int scope);
__GRIDSTEP_EACH_INTEGER(__GRIDSTEP_DECLARE)
__GRIDSTEP_DECLARE(unsigned short)
#undef __GRIDSTEP_DECLARE

__GRIDSTEP_PRIMITIVE void __gridstep_fence(int scope);
__GRIDSTEP_PRIMITIVE void __gridstep_warp_sync(unsigned mask);
__GRIDSTEP_PRIMITIVE unsigned __gridstep_warp_ballot(unsigned mask, int predicate);
__GRIDSTEP_PRIMITIVE unsigned __gridstep_warp_active();
// A __syncthreads that counts the threads whose predicate holds.
__GRIDSTEP_PRIMITIVE int __gridstep_block_count(int predicate);
__GRIDSTEP_PRIMITIVE int __gridstep_space_of(const void*);
__GRIDSTEP_PRIMITIVE long long __gridstep_clock();
__GRIDSTEP_PRIMITIVE void* __gridstep_malloc(size_t);
__GRIDSTEP_PRIMITIVE void __gridstep_free(void*);
// Ends the thread.
__GRIDSTEP_PRIMITIVE void __gridstep_assert_fail(const char* condition);
