// The bits of the two 16-bit floating-point formats.
#pragma once

#include "../../vector_types.h"
#include "../rounding.h"

#include <math.h>

#ifdef __CUDA_ARCH__
__GRIDSTEP_PRIMITIVE float __gridstep_vload_half(size_t offset, const unsigned short*);
__GRIDSTEP_PRIMITIVE void __gridstep_vstore_half_rte(float, size_t offset, unsigned short*);
#endif

namespace __gridstep {

constexpr unsigned short narrow_nan = 0x7fff, narrow_sign = 0x8000;

template <int FractionBits> __GRIDSTEP_BOTH unsigned short narrowed(float x, rounding mode) {
    constexpr int bias = (1 << (14 - FractionBits)) - 1, infinity = 0x7fff >> FractionBits << FractionBits;
    const unsigned bits = bit_cast<unsigned>(x);
    const int size = bits & 0x7fffffff, sign = bits >> 16 & narrow_sign;
    const int wide_exponent = (size >> 23) + (size >> 23 == 0), significand = size - ((wide_exponent - 1) << 23);
    const int exponent = wide_exponent - 127 + bias, normal_exponent = exponent < 1 ? 1 : exponent;
    const int lost = 23 - FractionBits + normal_exponent - exponent, shift = lost < 26 ? lost : 26;
    const bool is_outward = mode == (sign ? downward : upward);
    const int to_even = (1 << (shift - 1)) - 1 + (significand >> shift & 1);
    const int bump = mode == to_nearest ? to_even : is_outward ? (1 << shift) - 1 : 0;
    const int rounded = ((normal_exponent - 1) << FractionBits) + ((significand + bump) >> shift);
    const int limit = infinity - ((mode != to_nearest) & !is_outward & (size != 0x7f800000));
    return (unsigned short)(x != x ? narrow_nan : sign | (rounded < limit ? rounded : limit));
}

struct half_format {
    __GRIDSTEP_BOTH static unsigned short directed(float x, rounding mode) { return narrowed<10>(x, mode); }
#ifdef __CUDA_ARCH__
    __GRIDSTEP_BOTH static unsigned short nearest(float x) {
        unsigned short bits;
        __gridstep_vstore_half_rte(x, 0, &bits);
        return x != x ? narrow_nan : bits;
    }
    __GRIDSTEP_BOTH static float widened(unsigned short bits) { return __gridstep_vload_half(0, &bits); }
#else
    __GRIDSTEP_BOTH static unsigned short nearest(float x) { return directed(x, to_nearest); }
    __GRIDSTEP_BOTH static float widened(unsigned short bits) {
        const int exponent = bits >> 10 & 31, fraction = bits & 0x3ff;
        const float size = exponent == 31  ? bit_cast<float>(0x7f800000 | fraction << 13)
                           : exponent == 0 ? ldexpf(float(fraction), -24)
                                           : ldexpf(float(fraction | 0x400), exponent - 25);
        return bits & narrow_sign ? -size : size;
    }
#endif
};

struct bfloat16_format {
    __GRIDSTEP_BOTH static unsigned short directed(float x, rounding mode) { return narrowed<7>(x, mode); }
    __GRIDSTEP_BOTH static unsigned short nearest(float x) {
        const unsigned bits = bit_cast<unsigned>(x), rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        return (unsigned short)(x != x ? narrow_nan : rounded);
    }
    __GRIDSTEP_BOTH static float widened(unsigned short bits) { return bit_cast<float>(unsigned(bits) << 16); }
};

// a * b + c, for operands so narrow that a double holds their product.
__GRIDSTEP_BOTH float fused_to_odd(double a, double b, double c) {
    const double product = a * b, sum = product + c;
    return rounded_to_odd(float(sum), sum - double(float(sum)) + lost_in_sum(product, c, sum));
}

template <class Value> __GRIDSTEP_BOTH Value chosen(bool is_first, Value first, Value second) {
    return is_first ? first : second;
}

// A whole number as an integer, saturating. NaN gives zero, or the top bit alone of 64.
template <class Integer> __GRIDSTEP_BOTH Integer saturated_integer(float whole) {
    using Bits = typename std::make_unsigned<Integer>::type;
    constexpr bool is_signed = std::is_signed<Integer>::value;
    constexpr Integer most = Integer(Bits(~Bits(0)) >> int(is_signed)), least = Integer(~most);
    constexpr Integer of_nan = Integer(sizeof(Integer) == 8 ? 1ull << 63 : 0);
    return whole != whole ? of_nan : whole >= float(most) ? most : whole <= float(least) ? least : Integer(whole);
}

} // namespace __gridstep
