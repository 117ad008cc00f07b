// Rounding modes, and ways to round twice without harm.
#pragma once

#include "attributes.h"

namespace __gridstep {

enum rounding { to_nearest, to_zero, upward, downward };

// What rounding took from `sum`, which is a + b.
__GRIDSTEP_BOTH double lost_in_sum(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// Of the two floats around `nearest + excess`, the one whose last bit is set. Rounding that to a type with at least two
// bits fewer gives what rounding the exact value would.
__GRIDSTEP_BOTH float rounded_to_odd(float nearest, double excess) {
    const unsigned bits = bit_cast<unsigned>(nearest), is_inexact = (excess < 0) | (excess > 0);
    const unsigned is_too_large = is_inexact & ((excess < 0) ^ bits >> 31);
    return bit_cast<float>((bits - is_too_large) | is_inexact);
}

__GRIDSTEP_BOTH float rounded_to_odd(float x) { return x; }
__GRIDSTEP_BOTH float rounded_to_odd(double x) { return rounded_to_odd(float(x), x - double(float(x))); }

template <class Integer> __GRIDSTEP_BOTH only_if<std::is_integral<Integer>::value, float> rounded_to_odd(Integer x) {
    // A double holds each part exactly.
    const double low = double(x & 0xffff), high = double(x - (x & 0xffff));
    const float nearest = float(x);
    return rounded_to_odd(nearest, high - double(nearest) + low);
}

} // namespace __gridstep
