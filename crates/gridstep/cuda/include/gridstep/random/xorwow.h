// Marsaglia's xorwow generator, seeded and spaced so as to give cuRAND's sequences.
#pragma once

#include "../attributes.h"

namespace __gridstep {
// Either the generator's 160 bits, or a polynomial over GF(2), lowest word first.
struct bits160 {
    unsigned a, b, c, d, e;
};

struct xorshift_step {
    static __GRIDSTEP_BOTH bits160 of(bits160 x) {
        const unsigned oldest = x.a ^ x.a >> 2;
        return {x.b, x.c, x.d, x.e, x.e ^ x.e << 4 ^ oldest ^ oldest << 1};
    }
};

__GRIDSTEP_BOTH bits160 plus_if(bits160 sum, bits160 x, unsigned bit) {
    const unsigned mask = 0 - bit;
    return {sum.a ^ (x.a & mask), sum.b ^ (x.b & mask), sum.c ^ (x.c & mask), sum.d ^ (x.d & mask), sum.e ^ (x.e & mask)};
}

__GRIDSTEP_BOTH bits160 doubled(bits160 x) {
    return {x.a << 1, x.b << 1 | x.a >> 31, x.c << 1 | x.b >> 31, x.d << 1 | x.c >> 31, x.e << 1 | x.d >> 31};
}

// Modulo the characteristic polynomial of the step, so that x to the n stands for n steps.
struct times_x {
    static __GRIDSTEP_BOTH bits160 of(bits160 x) {
        return plus_if(doubled(x), {0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e}, x.e >> 31);
    }
};

// Horner's rule, with `Step` in the place of x.
template <class Step> __GRIDSTEP_BOTH bits160 evaluate(bits160 polynomial, bits160 start) {
    bits160 sum = {};
    for (int bit = 0; bit < 160; bit++, polynomial = doubled(polynomial))
        sum = plus_if(Step::of(sum), start, polynomial.e >> 31);
    return sum;
}

__GRIDSTEP_BOTH bits160 jumped(bits160 bits, bits160 jump, unsigned long long times) {
    for (; times; times >>= 1) {
        if (times & 1) bits = evaluate<xorshift_step>(jump, bits);
        if (times > 1) jump = evaluate<times_x>(jump, jump);
    }
    return bits;
}

struct xorwow {
    unsigned counter;
    bits160 bits;

    static constexpr unsigned stride = 362437;

    __GRIDSTEP_BOTH void seed(unsigned long long value) {
        const unsigned low = 1099087573u * (unsigned(value) ^ 0xaad26b49);
        const unsigned high = 2591861531u * (unsigned(value >> 32) ^ 0xf7dcefdd);
        counter = 6615241 + low + high;
        bits = {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low};
    }
    __GRIDSTEP_BOTH unsigned next() {
        bits = xorshift_step::of(bits);
        return bits.e + (counter += stride);
    }
    __GRIDSTEP_BOTH void skip(unsigned long long count) {
        bits = jumped(bits, {2, 0, 0, 0, 0}, count);
        counter += stride * unsigned(count);
    }
    // Each is 2 to the 67 steps long.
    __GRIDSTEP_BOTH void skip_sequences(unsigned long long count) {
        bits = jumped(bits, {0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}, count);
    }
};
} // namespace __gridstep
