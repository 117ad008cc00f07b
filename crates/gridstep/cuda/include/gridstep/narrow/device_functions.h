// What only device code can do with a 16-bit type and its pair: math, shuffles, atomics and cache hints. See family.h.

#define __GRIDSTEP_MATH(name, of_float) \
    __GRIDSTEP_DEVICE __GRIDSTEP_ONE h##name(__GRIDSTEP_ONE a) { \
        return __GRIDSTEP_ONE::__nearest(of_float(a.__value())); \
    } \
    __GRIDSTEP_DEVICE __GRIDSTEP_TWO h2##name(__GRIDSTEP_TWO a) { return {h##name(a.x), h##name(a.y)}; }
__GRIDSTEP_MATH(ceil, ceilf) __GRIDSTEP_MATH(floor, floorf) __GRIDSTEP_MATH(rint, rintf) __GRIDSTEP_MATH(trunc, truncf)
__GRIDSTEP_MATH(sqrt, sqrtf) __GRIDSTEP_MATH(rsqrt, rsqrtf) __GRIDSTEP_MATH(rcp, __frcp_rn)
__GRIDSTEP_MATH(exp, expf) __GRIDSTEP_MATH(exp2, exp2f) __GRIDSTEP_MATH(exp10, exp10f)
__GRIDSTEP_MATH(log, logf) __GRIDSTEP_MATH(log2, log2f) __GRIDSTEP_MATH(log10, log10f)
__GRIDSTEP_MATH(sin, sinf) __GRIDSTEP_MATH(cos, cosf) __GRIDSTEP_MATH(tanh, tanhf) __GRIDSTEP_MATH(tanh_approx, tanhf)
#undef __GRIDSTEP_MATH

#define __GRIDSTEP_SHUFFLE(name, Operand) \
    __GRIDSTEP_DEVICE __GRIDSTEP_ONE name(unsigned mask, __GRIDSTEP_ONE a, Operand operand, int width = warpSize) { \
        return __GRIDSTEP_ONE::__of_bits((unsigned short)name(mask, unsigned(a.__x), operand, width)); \
    } \
    __GRIDSTEP_DEVICE __GRIDSTEP_TWO name(unsigned mask, __GRIDSTEP_TWO a, Operand operand, int width = warpSize) { \
        return __builtin_bit_cast(__GRIDSTEP_TWO, name(mask, __builtin_bit_cast(unsigned, a), operand, width)); \
    }
__GRIDSTEP_SHUFFLE(__shfl_sync, int) __GRIDSTEP_SHUFFLE(__shfl_xor_sync, int)
__GRIDSTEP_SHUFFLE(__shfl_up_sync, unsigned) __GRIDSTEP_SHUFFLE(__shfl_down_sync, unsigned)
#undef __GRIDSTEP_SHUFFLE

#define __GRIDSTEP_ATOMIC_ADD(Type, Word, add) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type atomicAdd(Type* address, Type value) { \
        Word* word = reinterpret_cast<Word*>(address); \
        Word seen = __gridstep_atomic_load_explicit(word, __gridstep::relaxed, __gridstep::device_scope), expected; \
        do { \
            expected = seen; \
            seen = atomicCAS(word, expected, __builtin_bit_cast(Word, add(__builtin_bit_cast(Type, seen), value))); \
        } while (seen != expected); \
        return __builtin_bit_cast(Type, seen); \
    }
__GRIDSTEP_ATOMIC_ADD(__GRIDSTEP_ONE, unsigned short, __hadd)
__GRIDSTEP_ATOMIC_ADD(__GRIDSTEP_TWO, unsigned, __hadd2)
#undef __GRIDSTEP_ATOMIC_ADD

__GRIDSTEP_CACHE_HINTS(__GRIDSTEP_ONE)
__GRIDSTEP_CACHE_HINTS(__GRIDSTEP_TWO)
