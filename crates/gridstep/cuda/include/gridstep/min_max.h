// The global `min` and `max`, which CUDA has on the host too. Mixed operands convert as in arithmetic.
#pragma once

#include "primitives.h"

#ifdef __CUDA_ARCH__
#define __GRIDSTEP_PICK(name, Result, x, y) __gridstep_##name((Result)x, (Result)y)
#else
#define __GRIDSTEP_PICK(name, Result, x, y) __gridstep::host_##name<Result>(x, y)
namespace __gridstep {
// A NaN loses to a number, as in fmin.
template <class Number> __GRIDSTEP_BOTH Number host_min(Number x, Number y) { return y < x || x != x ? y : x; }
template <class Number> __GRIDSTEP_BOTH Number host_max(Number x, Number y) { return y > x || x != x ? y : x; }
} // namespace __gridstep
#endif

#define __GRIDSTEP_MIN_MAX(prefix, Result, Left, Right) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_BOTH Result prefix##min(Left x, Right y) { \
        return __GRIDSTEP_PICK(min, Result, x, y); \
    } \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_BOTH Result prefix##max(Left x, Right y) { \
        return __GRIDSTEP_PICK(max, Result, x, y); \
    }
#define __GRIDSTEP_MIXED(Narrow, Wide) \
    __GRIDSTEP_MIN_MAX(, Narrow, Narrow, Narrow) \
    __GRIDSTEP_MIN_MAX(, Wide, Wide, Wide) \
    __GRIDSTEP_MIN_MAX(, Wide, Narrow, Wide) \
    __GRIDSTEP_MIN_MAX(, Wide, Wide, Narrow)

__GRIDSTEP_MIXED(int, unsigned)
__GRIDSTEP_MIXED(long, unsigned long)
__GRIDSTEP_MIXED(long long, unsigned long long)
__GRIDSTEP_MIXED(float, double)
__GRIDSTEP_MIN_MAX(u, unsigned, unsigned, unsigned)
__GRIDSTEP_MIN_MAX(ll, long long, long long, long long)
__GRIDSTEP_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)

#undef __GRIDSTEP_MIXED
#undef __GRIDSTEP_MIN_MAX
#undef __GRIDSTEP_PICK
