// C's math library in device code: `sin`, `sinf`, and C++'s overloads in both the global namespace and std.
#pragma once

#include "primitives.h"

#define __GRIDSTEP_ALSO_IN_STD(name) \
    namespace std { \
    using ::name; \
    }

// FORM(Real, name, primitive) defines one function. An integer argument counts as a double, as in <cmath>.
#define __GRIDSTEP_MATH(FORM, name, primitive) \
    FORM(double, name, __gridstep_##primitive) \
    FORM(float, name, __gridstep_##primitive) \
    FORM(float, name##f, __gridstep_##primitive) \
    __GRIDSTEP_ALSO_IN_STD(name) __GRIDSTEP_ALSO_IN_STD(name##f)

// The standard library's own templates for one integer call compiler built-ins, which device code cannot link.
#define __GRIDSTEP_ON_INTEGERS(Result, name) \
    template <class Integer> \
    __GRIDSTEP_DEVICE __gridstep::only_if<std::is_integral<Integer>::value, Result> name(Integer x) { \
        return name(double(x)); \
    } \
    __GRIDSTEP_ALSO_IN_STD(name)

#define __GRIDSTEP_OF_ONE(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real); \
    __GRIDSTEP_DEVICE Real name(Real x) { return primitive(x); }
#define __GRIDSTEP_UNARY(name) __GRIDSTEP_MATH(__GRIDSTEP_OF_ONE, name, name) __GRIDSTEP_ON_INTEGERS(double, name)

__GRIDSTEP_UNARY(acos) __GRIDSTEP_UNARY(acosh) __GRIDSTEP_UNARY(asin) __GRIDSTEP_UNARY(asinh) __GRIDSTEP_UNARY(atan)
__GRIDSTEP_UNARY(atanh) __GRIDSTEP_UNARY(cbrt) __GRIDSTEP_UNARY(ceil) __GRIDSTEP_UNARY(cos) __GRIDSTEP_UNARY(cosh)
__GRIDSTEP_UNARY(erf) __GRIDSTEP_UNARY(erfc) __GRIDSTEP_UNARY(exp) __GRIDSTEP_UNARY(exp2) __GRIDSTEP_UNARY(expm1)
__GRIDSTEP_UNARY(fabs) __GRIDSTEP_UNARY(floor) __GRIDSTEP_UNARY(lgamma) __GRIDSTEP_UNARY(log) __GRIDSTEP_UNARY(log10)
__GRIDSTEP_UNARY(log1p) __GRIDSTEP_UNARY(log2) __GRIDSTEP_UNARY(logb) __GRIDSTEP_UNARY(rint) __GRIDSTEP_UNARY(round)
__GRIDSTEP_UNARY(sin) __GRIDSTEP_UNARY(sinh) __GRIDSTEP_UNARY(sqrt) __GRIDSTEP_UNARY(tan) __GRIDSTEP_UNARY(tanh)
__GRIDSTEP_UNARY(tgamma) __GRIDSTEP_UNARY(trunc) __GRIDSTEP_UNARY(exp10)
__GRIDSTEP_MATH(__GRIDSTEP_OF_ONE, nearbyint, rint) __GRIDSTEP_ON_INTEGERS(double, nearbyint)

#define __GRIDSTEP_OF_TWO(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, Real); \
    __GRIDSTEP_DEVICE Real name(Real x, Real y) { return primitive(x, y); }
#define __GRIDSTEP_BINARY(name) __GRIDSTEP_MATH(__GRIDSTEP_OF_TWO, name, name)
__GRIDSTEP_BINARY(atan2) __GRIDSTEP_BINARY(copysign) __GRIDSTEP_BINARY(fdim) __GRIDSTEP_BINARY(fmax)
__GRIDSTEP_BINARY(fmin) __GRIDSTEP_BINARY(fmod) __GRIDSTEP_BINARY(hypot) __GRIDSTEP_BINARY(nextafter)
__GRIDSTEP_BINARY(pow) __GRIDSTEP_BINARY(remainder)

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, Real, Real); \
    __GRIDSTEP_DEVICE Real name(Real x, Real y, Real z) { return primitive(x, y, z); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, fma, fma)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, int); \
    __GRIDSTEP_DEVICE Real name(Real x, int exponent) { return primitive(x, exponent); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, ldexp, ldexp)
__GRIDSTEP_MATH(__GRIDSTEP_FORM, scalbn, ldexp)
#undef __GRIDSTEP_FORM

template <class Integer>
__GRIDSTEP_DEVICE __gridstep::only_if<std::is_integral<Integer>::value, double> ldexp(Integer x, int exponent) {
    return ldexp(double(x), exponent);
}
__GRIDSTEP_ALSO_IN_STD(ldexp)

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_DEVICE Real name(Real x, long exponent) { \
        return primitive(x, int(__gridstep_clamp(exponent, -100000L, 100000L))); \
    }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, scalbln, ldexp)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, int*); \
    __GRIDSTEP_DEVICE Real name(Real x, int* exponent) { return primitive(x, exponent); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, frexp, frexp)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, Real*); \
    __GRIDSTEP_DEVICE Real name(Real x, Real* whole) { return primitive(x, whole); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, modf, modf)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE Real primitive(Real, Real, int*); \
    __GRIDSTEP_DEVICE Real name(Real x, Real y, int* quotient) { return primitive(x, y, quotient); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, remquo, remquo)
#undef __GRIDSTEP_FORM

// NaN gives INT_MIN, where OpenCL has INT_MAX.
#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_PRIMITIVE int primitive(Real); \
    __GRIDSTEP_DEVICE int name(Real x) { return primitive(x) ^ -int(x != x); }
__GRIDSTEP_MATH(__GRIDSTEP_FORM, ilogb, ilogb) __GRIDSTEP_ON_INTEGERS(int, ilogb)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_FORM(Real, name, primitive) \
    __GRIDSTEP_DEVICE long name(Real x) { return long(primitive(x)); } \
    __GRIDSTEP_DEVICE long long l##name(Real x) { return (long long)(primitive(x)); } \
    __GRIDSTEP_ALSO_IN_STD(l##name)
__GRIDSTEP_MATH(__GRIDSTEP_FORM, lrint, rint) __GRIDSTEP_ON_INTEGERS(long, lrint)
__GRIDSTEP_MATH(__GRIDSTEP_FORM, lround, round) __GRIDSTEP_ON_INTEGERS(long, lround)
__GRIDSTEP_ON_INTEGERS(long long, llrint) __GRIDSTEP_ON_INTEGERS(long long, llround)
#undef __GRIDSTEP_FORM

#define __GRIDSTEP_TEST(name, c_name) \
    __GRIDSTEP_PRIMITIVE int __gridstep_##name(float); \
    __GRIDSTEP_PRIMITIVE int __gridstep_##name(double); \
    __GRIDSTEP_DEVICE bool name(float x) { return __gridstep_##name(x); } \
    __GRIDSTEP_DEVICE bool name(double x) { return __gridstep_##name(x); } \
    __GRIDSTEP_DEVICE int c_name##f(float x) { return name(x); } \
    __GRIDSTEP_DEVICE int c_name(double x) { return name(x); } \
    __GRIDSTEP_ALSO_IN_STD(name)
__GRIDSTEP_TEST(isnan, __isnan) __GRIDSTEP_TEST(isinf, __isinf) __GRIDSTEP_TEST(isfinite, __finite)
__GRIDSTEP_TEST(signbit, __signbit) __GRIDSTEP_TEST(isnormal, __isnormal)

__GRIDSTEP_DEVICE double nan(const char*) { return __builtin_nan(""); }
__GRIDSTEP_DEVICE float nanf(const char*) { return __builtin_nanf(""); }

__GRIDSTEP_DEVICE int abs(int x) { return __gridstep_abs(x); }
__GRIDSTEP_DEVICE long abs(long x) { return __gridstep_abs(x); }
__GRIDSTEP_DEVICE long long abs(long long x) { return __gridstep_abs(x); }
__GRIDSTEP_DEVICE float abs(float x) { return fabs(x); }
__GRIDSTEP_DEVICE double abs(double x) { return fabs(x); }
__GRIDSTEP_DEVICE long labs(long x) { return abs(x); }
__GRIDSTEP_DEVICE long long llabs(long long x) { return abs(x); }
__GRIDSTEP_ALSO_IN_STD(abs)

#undef __GRIDSTEP_TEST
#undef __GRIDSTEP_BINARY
#undef __GRIDSTEP_OF_TWO
#undef __GRIDSTEP_UNARY
#undef __GRIDSTEP_OF_ONE
#undef __GRIDSTEP_ON_INTEGERS
#undef __GRIDSTEP_MATH
#undef __GRIDSTEP_ALSO_IN_STD
