// The math functions that CUDA has and C lacks. Most exist on the host too.
#pragma once

#include "math.h"

#include <math.h>

#define __GRIDSTEP_DECLARE(Real) \
    __GRIDSTEP_PRIMITIVE Real __gridstep_sinpi(Real); \
    __GRIDSTEP_PRIMITIVE Real __gridstep_cospi(Real); \
    __GRIDSTEP_PRIMITIVE Real __gridstep_rsqrt(Real);
__GRIDSTEP_DECLARE(float)
__GRIDSTEP_DECLARE(double)
#undef __GRIDSTEP_DECLARE

namespace __gridstep {

constexpr double pi = 3.141592653589793, root_pi = 1.772453850905516, root_two = 1.4142135623730951;

#ifdef __CUDA_ARCH__
template <class Real> __GRIDSTEP_BOTH Real sinpi(Real x) { return __gridstep_sinpi(x); }
template <class Real> __GRIDSTEP_BOTH Real cospi(Real x) { return __gridstep_cospi(x); }
template <class Real> __GRIDSTEP_BOTH Real rsqrt(Real x) { return __gridstep_rsqrt(x); }
#else
__GRIDSTEP_BOTH double sinpi(double x) {
    const double turn = remainder(x, 2.0);
    return sin(pi * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
__GRIDSTEP_BOTH double cospi(double x) { return sin(pi * (0.5 - fabs(remainder(x, 2.0)))); }
__GRIDSTEP_BOTH double rsqrt(double x) { return 1 / sqrt(x); }
#endif

__GRIDSTEP_BOTH double rcbrt(double x) { return 1 / cbrt(x); }

__GRIDSTEP_BOTH double erfcx(double x) {
    if (x < -27) return __builtin_inf();
    const double square = x * x;
    if (x < 25) return exp(square) * erfc(x) * (1 + fma(x, x, -square));
    // erfc would underflow, and the asymptotic series is exact by now.
    double series = 1;
    for (int odd = 17; odd > 0; odd -= 2) series = 1 - series * odd / (2 * square);
    return series / root_pi / x;
}

// Newton's method on erf, for |y| up to a half.
__GRIDSTEP_BOTH double central_erfinv(double y) {
    double x = y * (root_pi / 2);
    for (int step = 0; step < 5; step++) x -= (erf(x) - y) * exp(x * x) * (root_pi / 2);
    return copysign(x, y);
}

// Newton's method on the logarithm of erfc, for y up to a half.
__GRIDSTEP_BOTH double tail_erfcinv(double y) {
    if (y == 0) return __builtin_inf();
    const double target = log(y);
    double x = sqrt(-target);
    for (int step = 0; step < 6; step++) {
        const double scaled = erfcx(x);
        x += (log(scaled) - fma(x, x, target)) * scaled * (root_pi / 2);
    }
    return x;
}

__GRIDSTEP_BOTH double erfinv(double y) {
    return fabs(y) <= 0.5 ? central_erfinv(y) : copysign(tail_erfcinv(1 - fabs(y)), y);
}

__GRIDSTEP_BOTH double erfcinv(double y) {
    return fabs(1 - y) <= 0.5 ? central_erfinv(1 - y) : copysign(tail_erfcinv(y < 1 ? y : 2 - y), 1 - y);
}

__GRIDSTEP_BOTH double normcdf(double x) {
    const double root_half = root_two / 2, root_half_low = -4.833646656726457e-17, z = -x * root_half;
    if (!(z > 1 && z < 30)) return erfc(z) / 2;
    // Far down the tail, erfc magnifies the rounding of its argument.
    const double z_low = fma(-x, root_half, -z) - x * root_half_low;
    return erfc(z) * (0.5 - z * z_low);
}

__GRIDSTEP_BOTH double normcdfinv(double p) { return 0 - root_two * erfcinv(2 * p); }

template <class Real> __GRIDSTEP_DEVICE double length(int count, const Real* components) {
    double sum = 0;
    for (int index = 0; index < count; index++) sum = hypot(sum, double(components[index]));
    return sum;
}

} // namespace __gridstep

// The host's are replaceable, as newer C libraries have some of them.
#define __GRIDSTEP_ON_EACH_SIDE(...) __GRIDSTEP_DEVICE __VA_ARGS__ __GRIDSTEP_REPLACEABLE __GRIDSTEP_HOST __VA_ARGS__
#define __GRIDSTEP_EXTRA(name) \
    __GRIDSTEP_ON_EACH_SIDE(double name(double x) { return __gridstep::name(x); }) \
    __GRIDSTEP_ON_EACH_SIDE(float name(float x) { return float(__gridstep::name(x)); }) \
    __GRIDSTEP_ON_EACH_SIDE(float name##f(float x) { return float(__gridstep::name(x)); }) \
    template <class Integer> \
    __GRIDSTEP_BOTH __gridstep::only_if<std::is_integral<Integer>::value, double> name(Integer x) { \
        return __gridstep::name(double(x)); \
    }
__GRIDSTEP_EXTRA(sinpi) __GRIDSTEP_EXTRA(cospi) __GRIDSTEP_EXTRA(rsqrt) __GRIDSTEP_EXTRA(rcbrt) __GRIDSTEP_EXTRA(erfcx)
__GRIDSTEP_EXTRA(erfinv) __GRIDSTEP_EXTRA(erfcinv) __GRIDSTEP_EXTRA(normcdf) __GRIDSTEP_EXTRA(normcdfinv)

#define __GRIDSTEP_SINE_AND_COSINE(Real, name, sine_of, cosine_of) \
    void name(Real x, Real* sine, Real* cosine) { \
        *sine = sine_of(x); \
        *cosine = cosine_of(x); \
    }
__GRIDSTEP_DEVICE __GRIDSTEP_SINE_AND_COSINE(double, sincos, sin, cos)
__GRIDSTEP_DEVICE __GRIDSTEP_SINE_AND_COSINE(float, sincosf, sin, cos)
__GRIDSTEP_ON_EACH_SIDE(__GRIDSTEP_SINE_AND_COSINE(float, sincos, sin, cos))
__GRIDSTEP_ON_EACH_SIDE(__GRIDSTEP_SINE_AND_COSINE(double, sincospi, sinpi, cospi))
__GRIDSTEP_ON_EACH_SIDE(__GRIDSTEP_SINE_AND_COSINE(float, sincospi, sinpi, cospi))
__GRIDSTEP_ON_EACH_SIDE(__GRIDSTEP_SINE_AND_COSINE(float, sincospif, sinpi, cospi))

// Lengths of vectors, and their reciprocals.
#define __GRIDSTEP_NORMS(Real, suffix) \
    __GRIDSTEP_DEVICE Real rhypot##suffix(Real x, Real y) { return Real(1 / hypot(double(x), double(y))); } \
    __GRIDSTEP_NORM(Real, norm##suffix, (int count, const Real* components), __gridstep::length(count, components)) \
    __GRIDSTEP_NORM(Real, norm3d##suffix, (Real x, Real y, Real z), hypot(hypot(double(x), double(y)), double(z))) \
    __GRIDSTEP_NORM(Real, norm4d##suffix, (Real x, Real y, Real z, Real w), \
                    hypot(hypot(double(x), double(y)), hypot(double(z), double(w))))
#define __GRIDSTEP_NORM(Real, name, parameters, length) \
    __GRIDSTEP_DEVICE Real name parameters { return Real(length); } \
    __GRIDSTEP_DEVICE Real r##name parameters { return Real(1 / length); }
__GRIDSTEP_NORMS(double, )
__GRIDSTEP_NORMS(float, f)

#undef __GRIDSTEP_NORM
#undef __GRIDSTEP_NORMS
#undef __GRIDSTEP_SINE_AND_COSINE
#undef __GRIDSTEP_EXTRA
#undef __GRIDSTEP_ON_EACH_SIDE
