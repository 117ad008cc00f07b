// Arithmetic that rounds to nearest (_rn), towards zero (_rz), up (_ru) or down (_rd).
//
// Each computes the nearest result, finds which side of it the exact one lies on, and steps if need be.
#pragma once

#include "math.h"
#include "rounding.h"

namespace __gridstep {

// A number with the sign of the exact a * b + c - near, for finite a, b and c. After Boldo and Muller, "Exact and
// approximated error of the FMA", on operands scaled so that nothing overflows or underflows.
__GRIDSTEP_DEVICE double excess(double a, double b, double c, double near) {
    if (a == 0 || b == 0) return c - near;
    int a_exponent, b_exponent, c_exponent;
    a = frexp(a, &a_exponent), b = frexp(b, &b_exponent), c = frexp(c, &c_exponent);
    const int product_exponent = a_exponent + b_exponent;
    const int scale = c == 0 ? product_exponent : __gridstep_max(product_exponent, c_exponent);
    // Of a term that is far smaller than the other, only the sign matters.
    a = ldexp(a, __gridstep_max(product_exponent - scale, -300));
    c = ldexp(c, __gridstep_max(c_exponent - scale, -300));
    const double nearest = fma(a, b, c), difference = nearest - ldexp(near, -scale);
    if (difference != 0) return difference;
    const double product = a * b, product_low = fma(a, b, -product);
    const double low = c + product_low, sum = product + low;
    return (sum - nearest) + lost_in_sum(product, low, sum) + lost_in_sum(c, product_low, low);
}

template <rounding Mode, class Real> __GRIDSTEP_DEVICE Real stepped(Real nearest, double excess) {
    const Real infinity = __builtin_inff();
    if (excess > 0 && (Mode == upward || (Mode == to_zero && nearest < 0))) return nextafter(nearest, infinity);
    if (excess < 0 && (Mode == downward || (Mode == to_zero && nearest > 0))) return nextafter(nearest, -infinity);
    return nearest;
}

template <rounding Mode, class Real> __GRIDSTEP_DEVICE Real fused(Real a, Real b, Real c) {
    // Terms that cancel give -0 when rounding down.
    const Real nearest = Mode == downward ? -fma(-a, b, -c) : fma(a, b, c);
    if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return nearest;
    return stepped<Mode>(nearest, excess(a, b, c, nearest));
}

template <rounding Mode, class Real> __GRIDSTEP_DEVICE Real product(Real a, Real b) {
    return fused<Mode>(a, b, Real(Mode == downward ? 0.0 : -0.0));
}

template <rounding Mode, class Real> __GRIDSTEP_DEVICE Real quotient(Real a, Real b) {
    const Real nearest = a / b;
    if (!isfinite(a) || !isfinite(b) || b == 0) return nearest;
    if (isinf(nearest)) return stepped<Mode>(nearest, -nearest);
    return stepped<Mode>(nearest, excess(-nearest, b, a, 0) * copysign(1.0, double(b)));
}

template <rounding Mode, class Real> __GRIDSTEP_DEVICE Real root(Real a) {
    const Real nearest = sqrt(a);
    return isfinite(nearest) ? stepped<Mode>(nearest, excess(-nearest, nearest, a, 0)) : nearest;
}

} // namespace __gridstep

#define __GRIDSTEP_DIRECTED(Real, prefix, fused_name, suffix, mode) \
    __GRIDSTEP_DEVICE Real fused_name##suffix(Real x, Real y, Real z) { return __gridstep::fused<mode>(x, y, z); } \
    __GRIDSTEP_DEVICE Real prefix##add##suffix(Real x, Real y) { return fused_name##suffix(x, 1, y); } \
    __GRIDSTEP_DEVICE Real prefix##sub##suffix(Real x, Real y) { return fused_name##suffix(x, 1, -y); } \
    __GRIDSTEP_DEVICE Real prefix##mul##suffix(Real x, Real y) { return __gridstep::product<mode>(x, y); } \
    __GRIDSTEP_DEVICE Real prefix##div##suffix(Real x, Real y) { return __gridstep::quotient<mode>(x, y); } \
    __GRIDSTEP_DEVICE Real prefix##rcp##suffix(Real x) { return prefix##div##suffix(1, x); } \
    __GRIDSTEP_DEVICE Real prefix##sqrt##suffix(Real x) { return __gridstep::root<mode>(x); }
#define __GRIDSTEP_ROUNDED(Real, prefix, fused_name) \
    __GRIDSTEP_DEVICE Real fused_name##_rn(Real x, Real y, Real z) { return fma(x, y, z); } \
    __GRIDSTEP_DEVICE Real prefix##add_rn(Real x, Real y) { return x + y; } \
    __GRIDSTEP_DEVICE Real prefix##sub_rn(Real x, Real y) { return x - y; } \
    __GRIDSTEP_DEVICE Real prefix##mul_rn(Real x, Real y) { return x * y; } \
    __GRIDSTEP_DEVICE Real prefix##div_rn(Real x, Real y) { return x / y; } \
    __GRIDSTEP_DEVICE Real prefix##rcp_rn(Real x) { return 1 / x; } \
    __GRIDSTEP_DEVICE Real prefix##sqrt_rn(Real x) { return sqrt(x); } \
    __GRIDSTEP_DIRECTED(Real, prefix, fused_name, _rz, __gridstep::to_zero) \
    __GRIDSTEP_DIRECTED(Real, prefix, fused_name, _ru, __gridstep::upward) \
    __GRIDSTEP_DIRECTED(Real, prefix, fused_name, _rd, __gridstep::downward)
__GRIDSTEP_ROUNDED(float, __f, __fmaf)
__GRIDSTEP_ROUNDED(double, __d, __fma)
#undef __GRIDSTEP_ROUNDED
#undef __GRIDSTEP_DIRECTED

__GRIDSTEP_DEVICE float __fmaf_ieee_rn(float x, float y, float z) { return __fmaf_rn(x, y, z); }
__GRIDSTEP_DEVICE float __fmaf_ieee_rz(float x, float y, float z) { return __fmaf_rz(x, y, z); }
__GRIDSTEP_DEVICE float __fmaf_ieee_ru(float x, float y, float z) { return __fmaf_ru(x, y, z); }
__GRIDSTEP_DEVICE float __fmaf_ieee_rd(float x, float y, float z) { return __fmaf_rd(x, y, z); }
__GRIDSTEP_DEVICE float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }
