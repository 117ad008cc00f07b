// Intrinsics on integers.
#pragma once

#include "primitives.h"

__GRIDSTEP_DEVICE int __clz(int x) { return __gridstep_clz(x); }
__GRIDSTEP_DEVICE int __clzll(long long x) { return int(__gridstep_clz(x)); }
__GRIDSTEP_DEVICE int __popc(unsigned x) { return __gridstep_popcount(x); }
__GRIDSTEP_DEVICE int __popcll(unsigned long long x) { return int(__gridstep_popcount(x)); }
__GRIDSTEP_DEVICE int __ffs(int x) { return (__gridstep_ctz(x) + 1) & -int(x != 0); }
__GRIDSTEP_DEVICE int __ffsll(long long x) { return int(__gridstep_ctz(x) + 1) & -int(x != 0); }

__GRIDSTEP_DEVICE unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
    return x << 16 | x >> 16;
}

namespace __gridstep {
__GRIDSTEP_DEVICE unsigned long long joined(unsigned high, unsigned low) {
    return (unsigned long long)high << 32 | low;
}
} // namespace __gridstep

__GRIDSTEP_DEVICE unsigned long long __brevll(unsigned long long x) {
    return __gridstep::joined(__brev(unsigned(x)), __brev(unsigned(x >> 32)));
}

// The position of the `offset`-th set bit, counting up or down from bit `base`.
__GRIDSTEP_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned position = base; position < 32; position += step) {
        if (mask >> position & 1) offset -= step;
        if (offset == 0) return position;
    }
    return ~0u;
}

__GRIDSTEP_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    const unsigned long long bytes = __gridstep::joined(high, low);
    return (bytes >> 8 * (selectors & 7) & 0xff) | (bytes >> 8 * (selectors >> 4 & 7) & 0xff) << 8 |
           (bytes >> 8 * (selectors >> 8 & 7) & 0xff) << 16 | (bytes >> 8 * (selectors >> 12 & 7) & 0xff) << 24;
}

__GRIDSTEP_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(__gridstep::joined(high, low) << __gridstep_min(shift, 32u) >> 32);
}
__GRIDSTEP_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(__gridstep::joined(high, low) >> __gridstep_min(shift, 32u));
}
__GRIDSTEP_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
__GRIDSTEP_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

__GRIDSTEP_DEVICE int __hadd(int x, int y) { return __gridstep_hadd(x, y); }
__GRIDSTEP_DEVICE int __rhadd(int x, int y) { return __gridstep_rhadd(x, y); }
__GRIDSTEP_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return __gridstep_hadd(x, y); }
__GRIDSTEP_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return __gridstep_rhadd(x, y); }
__GRIDSTEP_DEVICE unsigned __sad(int x, int y, unsigned sum) { return __gridstep_abs_diff(x, y) + sum; }
__GRIDSTEP_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return __gridstep_abs_diff(x, y) + sum; }

__GRIDSTEP_DEVICE int __mulhi(int x, int y) { return __gridstep_mul_hi(x, y); }
__GRIDSTEP_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return __gridstep_mul_hi(x, y); }
__GRIDSTEP_DEVICE long long __mul64hi(long long x, long long y) { return __gridstep_mul_hi(x, y); }
__GRIDSTEP_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return __gridstep_mul_hi(x, y);
}
__GRIDSTEP_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__GRIDSTEP_DEVICE int __mul24(int x, int y) {
    return int(unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8));
}

// Dot products of four bytes with four bytes, or of two shorts with the low or high two of four bytes.
#define __GRIDSTEP_DOT_PRODUCTS(Word, Bytes, Shorts) \
    __GRIDSTEP_DEVICE Word __dp4a(Bytes a, Bytes b, Word sum) { \
        return unsigned(sum) + (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w); \
    } \
    __GRIDSTEP_DEVICE Word __dp2a_lo(Shorts a, Bytes b, Word sum) { return unsigned(sum) + (a.x * b.x + a.y * b.y); } \
    __GRIDSTEP_DEVICE Word __dp2a_hi(Shorts a, Bytes b, Word sum) { return unsigned(sum) + (a.x * b.z + a.y * b.w); } \
    __GRIDSTEP_ON_WORDS(__dp4a, Word, Bytes, Bytes) \
    __GRIDSTEP_ON_WORDS(__dp2a_lo, Word, Shorts, Bytes) \
    __GRIDSTEP_ON_WORDS(__dp2a_hi, Word, Shorts, Bytes)
#define __GRIDSTEP_ON_WORDS(name, Word, Left, Right) \
    __GRIDSTEP_DEVICE Word name(Word a, Word b, Word sum) { \
        return name(__builtin_bit_cast(Left, a), __builtin_bit_cast(Right, b), sum); \
    }
__GRIDSTEP_DOT_PRODUCTS(int, char4, short2)
__GRIDSTEP_DOT_PRODUCTS(unsigned, uchar4, ushort2)
#undef __GRIDSTEP_ON_WORDS
#undef __GRIDSTEP_DOT_PRODUCTS
