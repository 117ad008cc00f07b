// atomicAdd and its kin. All are relaxed, and have device scope unless their name ends in `_block` or `_system`.
#pragma once

#include "primitives.h"

#define __GRIDSTEP_EACH_SCOPE(DEFINE, Type, name, operation) \
    DEFINE(Type, name, operation, __gridstep::device_scope) \
    DEFINE(Type, name##_block, operation, __gridstep::block_scope) \
    DEFINE(Type, name##_system, operation, __gridstep::system_scope)

#define __GRIDSTEP_UPDATE(Type, name, primitive, scope) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type name(Type* address, Type value) { \
        return primitive(address, value, __gridstep::relaxed, scope); \
    }
#define __GRIDSTEP_ATOMIC(Type, name, operation) \
    __GRIDSTEP_PRIMITIVE Type __gridstep_atomic_##operation##_explicit(Type*, Type, int order, int scope); \
    __GRIDSTEP_EACH_SCOPE(__GRIDSTEP_UPDATE, Type, name, __gridstep_atomic_##operation##_explicit)
#define __GRIDSTEP_ON_INTEGERS(name, operation) \
    __GRIDSTEP_ATOMIC(int, name, operation) \
    __GRIDSTEP_ATOMIC(unsigned, name, operation) \
    __GRIDSTEP_ATOMIC(unsigned long long, name, operation)

__GRIDSTEP_ON_INTEGERS(atomicAdd, fetch_add)
__GRIDSTEP_ATOMIC(float, atomicAdd, fetch_add)
__GRIDSTEP_ATOMIC(double, atomicAdd, fetch_add)
__GRIDSTEP_ATOMIC(int, atomicSub, fetch_sub)
__GRIDSTEP_ATOMIC(unsigned, atomicSub, fetch_sub)
__GRIDSTEP_ON_INTEGERS(atomicExch, exchange)
__GRIDSTEP_ATOMIC(float, atomicExch, exchange)
__GRIDSTEP_ON_INTEGERS(atomicMin, fetch_min) __GRIDSTEP_ATOMIC(long long, atomicMin, fetch_min)
__GRIDSTEP_ON_INTEGERS(atomicMax, fetch_max) __GRIDSTEP_ATOMIC(long long, atomicMax, fetch_max)
__GRIDSTEP_ON_INTEGERS(atomicAnd, fetch_and) __GRIDSTEP_ATOMIC(long long, atomicAnd, fetch_and)
__GRIDSTEP_ON_INTEGERS(atomicOr, fetch_or) __GRIDSTEP_ATOMIC(long long, atomicOr, fetch_or)
__GRIDSTEP_ON_INTEGERS(atomicXor, fetch_xor) __GRIDSTEP_ATOMIC(long long, atomicXor, fetch_xor)
__GRIDSTEP_ATOMIC(unsigned, atomicInc, fetch_inc)
__GRIDSTEP_ATOMIC(unsigned, atomicDec, fetch_dec)

#define __GRIDSTEP_SWAP(Type, name, primitive, scope) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type name(Type* address, Type expected, Type desired) { \
        return primitive(address, expected, desired, __gridstep::relaxed, scope); \
    }
__GRIDSTEP_EACH_SCOPE(__GRIDSTEP_SWAP, int, atomicCAS, __gridstep_atomic_cas_explicit)
__GRIDSTEP_EACH_SCOPE(__GRIDSTEP_SWAP, unsigned, atomicCAS, __gridstep_atomic_cas_explicit)
__GRIDSTEP_EACH_SCOPE(__GRIDSTEP_SWAP, unsigned long long, atomicCAS, __gridstep_atomic_cas_explicit)
__GRIDSTEP_EACH_SCOPE(__GRIDSTEP_SWAP, unsigned short, atomicCAS, __gridstep_atomic_cas_explicit)

// Each component is atomic by itself.
#define __GRIDSTEP_ADD_VECTORS(Type, name, unused, scope) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type##2 name(Type##2* address, Type##2 value) { \
        return {name(&address->x, value.x), name(&address->y, value.y)}; \
    } \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type##4 name(Type##4* address, Type##4 value) { \
        return {name(&address->x, value.x), name(&address->y, value.y), name(&address->z, value.z), \
                name(&address->w, value.w)}; \
    }
__GRIDSTEP_EACH_SCOPE(__GRIDSTEP_ADD_VECTORS, float, atomicAdd, )

#undef __GRIDSTEP_ADD_VECTORS
#undef __GRIDSTEP_SWAP
#undef __GRIDSTEP_ON_INTEGERS
#undef __GRIDSTEP_ATOMIC
#undef __GRIDSTEP_UPDATE
#undef __GRIDSTEP_EACH_SCOPE
