// Intrinsics on the two shorts or four bytes of a word.
#pragma once

#include "primitives.h"

namespace __gridstep {

// The part of a word at `index`, as a signed or unsigned char or short.
template <class Part> __GRIDSTEP_DEVICE int part(unsigned word, int index) {
    return Part(word >> 8 * sizeof(Part) * index);
}
template <class Part> __GRIDSTEP_DEVICE unsigned placed(int value, int index) {
    return (value & ((1u << 8 * sizeof(Part)) - 1)) << 8 * sizeof(Part) * index;
}
template <class Part> __GRIDSTEP_DEVICE int saturated(int value) {
    constexpr int count = 1 << 8 * sizeof(Part), least = std::is_signed<Part>::value ? -count / 2 : 0;
    return __gridstep_clamp(value, least, least + count - 1);
}

} // namespace __gridstep

// `result` is an expression of the parts `a` and `b`. GATHER adds it to the total.
#define __GRIDSTEP_PACK(result) __gridstep::placed<Part>(result, index)
#define __GRIDSTEP_SUM(result) (result)
#define __GRIDSTEP_PARTWISE(name, Type, GATHER, result) \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE unsigned name(unsigned x, unsigned y) { \
        using Part = Type; \
        unsigned total = 0; \
        for (int index = 0; index < int(4 / sizeof(Part)); index++) { \
            const int a = __gridstep::part<Part>(x, index), b = __gridstep::part<Part>(y, index); \
            total += GATHER(result); \
        } \
        return total; \
    }
#define __GRIDSTEP_SIMD(name, sign, GATHER, result) \
    __GRIDSTEP_PARTWISE(name##2, sign short, GATHER, result) __GRIDSTEP_PARTWISE(name##4, sign char, GATHER, result)
#define __GRIDSTEP_EITHER_SIGN(name, GATHER, result) \
    __GRIDSTEP_SIMD(name##s, signed, GATHER, result) __GRIDSTEP_SIMD(name##u, unsigned, GATHER, result)

__GRIDSTEP_SIMD(__vadd, unsigned, __GRIDSTEP_PACK, a + b)
__GRIDSTEP_SIMD(__vsub, unsigned, __GRIDSTEP_PACK, a - b)
__GRIDSTEP_SIMD(__vaddss, signed, __GRIDSTEP_PACK, __gridstep::saturated<Part>(a + b))
__GRIDSTEP_SIMD(__vaddus, unsigned, __GRIDSTEP_PACK, __gridstep::saturated<Part>(a + b))
__GRIDSTEP_SIMD(__vsubss, signed, __GRIDSTEP_PACK, __gridstep::saturated<Part>(a - b))
__GRIDSTEP_SIMD(__vsubus, unsigned, __GRIDSTEP_PACK, __gridstep::saturated<Part>(a - b))
__GRIDSTEP_SIMD(__vhaddu, unsigned, __GRIDSTEP_PACK, (a + b) >> 1)
// Halves round away from zero.
__GRIDSTEP_EITHER_SIGN(__vavg, __GRIDSTEP_PACK, (a + b + (a + b >= 0)) >> 1)
__GRIDSTEP_EITHER_SIGN(__vmin, __GRIDSTEP_PACK, __gridstep_min(a, b))
__GRIDSTEP_EITHER_SIGN(__vmax, __GRIDSTEP_PACK, __gridstep_max(a, b))
__GRIDSTEP_EITHER_SIGN(__vabsdiff, __GRIDSTEP_PACK, __gridstep_abs(a - b))
__GRIDSTEP_EITHER_SIGN(__vsad, __GRIDSTEP_SUM, __gridstep_abs(a - b))

// Where a comparison holds, `__vcmp` gives a part of all ones and `__vset` gives 1.
#define __GRIDSTEP_COMPARE(name, sign, comparison) \
    __GRIDSTEP_SIMD(__vcmp##name, sign, __GRIDSTEP_PACK, -int(a comparison b)) \
    __GRIDSTEP_SIMD(__vset##name, sign, __GRIDSTEP_PACK, int(a comparison b))
__GRIDSTEP_COMPARE(eq, unsigned, ==) __GRIDSTEP_COMPARE(ne, unsigned, !=)
__GRIDSTEP_COMPARE(lts, signed, <) __GRIDSTEP_COMPARE(ltu, unsigned, <)
__GRIDSTEP_COMPARE(les, signed, <=) __GRIDSTEP_COMPARE(leu, unsigned, <=)
__GRIDSTEP_COMPARE(gts, signed, >) __GRIDSTEP_COMPARE(gtu, unsigned, >)
__GRIDSTEP_COMPARE(ges, signed, >=) __GRIDSTEP_COMPARE(geu, unsigned, >=)

#define __GRIDSTEP_OF_ONE(parts) \
    __GRIDSTEP_DEVICE unsigned __vneg##parts(unsigned x) { return __vsub##parts(0, x); } \
    __GRIDSTEP_DEVICE unsigned __vnegss##parts(unsigned x) { return __vsubss##parts(0, x); } \
    __GRIDSTEP_DEVICE unsigned __vabs##parts(unsigned x) { return __vabsdiffs##parts(x, 0); } \
    __GRIDSTEP_DEVICE unsigned __vabsss##parts(unsigned x) { return __vmaxs##parts(x, __vnegss##parts(x)); }
__GRIDSTEP_OF_ONE(2)
__GRIDSTEP_OF_ONE(4)

// The instructions for dynamic programming. `_relu` raises a negative result to zero.
#define __GRIDSTEP_DYNAMIC(Word, extreme, type, pick, add) \
    __GRIDSTEP_DEVICE Word __vi##extreme##3_##type(Word a, Word b, Word c) { return pick(pick(a, b), c); } \
    __GRIDSTEP_DEVICE Word __viadd##extreme##_##type(Word a, Word b, Word c) { return pick(Word(add), c); }
#define __GRIDSTEP_RELU(Word, extreme, type, pick, larger) \
    __GRIDSTEP_DEVICE Word __vi##extreme##_##type##_relu(Word a, Word b) { return larger(pick(a, b), 0); } \
    __GRIDSTEP_DEVICE Word __vi##extreme##3_##type##_relu(Word a, Word b, Word c) { \
        return larger(__vi##extreme##3_##type(a, b, c), 0); \
    } \
    __GRIDSTEP_DEVICE Word __viadd##extreme##_##type##_relu(Word a, Word b, Word c) { \
        return larger(__viadd##extreme##_##type(a, b, c), 0); \
    }
#define __GRIDSTEP_EXTREME(extreme) \
    __GRIDSTEP_DYNAMIC(int, extreme, s32, __gridstep_##extreme, unsigned(a) + b) \
    __GRIDSTEP_DYNAMIC(unsigned, extreme, u32, __gridstep_##extreme, a + b) \
    __GRIDSTEP_DYNAMIC(unsigned, extreme, s16x2, __v##extreme##s2, __vadd2(a, b)) \
    __GRIDSTEP_DYNAMIC(unsigned, extreme, u16x2, __v##extreme##u2, __vadd2(a, b)) \
    __GRIDSTEP_RELU(int, extreme, s32, __gridstep_##extreme, __gridstep_max) \
    __GRIDSTEP_RELU(unsigned, extreme, s16x2, __v##extreme##s2, __vmaxs2)
__GRIDSTEP_EXTREME(min)
__GRIDSTEP_EXTREME(max)

#undef __GRIDSTEP_EXTREME
#undef __GRIDSTEP_RELU
#undef __GRIDSTEP_DYNAMIC
#undef __GRIDSTEP_OF_ONE
#undef __GRIDSTEP_COMPARE
#undef __GRIDSTEP_EITHER_SIGN
#undef __GRIDSTEP_SIMD
#undef __GRIDSTEP_PARTWISE
#undef __GRIDSTEP_SUM
#undef __GRIDSTEP_PACK
