// The helpers that clang calls to multiply and divide `_Complex` numbers, which std::complex is made of.
#pragma once

#include "math.h"

// A product comes here only after the plain formula gave NaN in both parts. As in CUDA's own complex types, no
// infinity is recovered from that. A quotient is scaled by the divisor's size, so that its square stays in range.
#define __GRIDSTEP_COMPLEX(Real, multiply, divide) \
    extern "C" __GRIDSTEP_DEVICE _Complex Real multiply(Real a, Real b, Real c, Real d) { \
        return __builtin_complex(a * c - b * d, a * d + b * c); \
    } \
    extern "C" __GRIDSTEP_DEVICE _Complex Real divide(Real a, Real b, Real c, Real d) { \
        int exponent; \
        frexp(fmax(fabs(c), fabs(d)), &exponent); \
        c = ldexp(c, -exponent), d = ldexp(d, -exponent); \
        const Real square = c * c + d * d; \
        return __builtin_complex(ldexp((a * c + b * d) / square, -exponent), \
                                 ldexp((b * c - a * d) / square, -exponent)); \
    }
__GRIDSTEP_COMPLEX(float, __mulsc3, __divsc3)
__GRIDSTEP_COMPLEX(double, __muldc3, __divdc3)
#undef __GRIDSTEP_COMPLEX
