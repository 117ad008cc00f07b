// Complex numbers as float2 and double2, for C and C++, on the host and the device.
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include "vector_types.h"

#include <math.h>

#ifdef __CUDA__
#define __GRIDSTEP_COMPLEX_FUNCTION static inline __attribute__((host, device, nodebug, unused))
#else
#define __GRIDSTEP_COMPLEX_FUNCTION static __inline__ __attribute__((unused))
#endif

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __GRIDSTEP_COMPLEX(Complex, Real, suffix) \
    __GRIDSTEP_COMPLEX_FUNCTION Complex make_##Complex(Real real, Real imaginary) { \
        Complex z = {real, imaginary}; \
        return z; \
    } \
    __GRIDSTEP_COMPLEX_FUNCTION Real cuCreal##suffix(Complex z) { return z.x; } \
    __GRIDSTEP_COMPLEX_FUNCTION Real cuCimag##suffix(Complex z) { return z.y; } \
    __GRIDSTEP_COMPLEX_FUNCTION Real cuCabs##suffix(Complex z) { return hypot##suffix(z.x, z.y); } \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuConj##suffix(Complex z) { return make_##Complex(z.x, -z.y); } \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuCadd##suffix(Complex a, Complex b) { \
        return make_##Complex(a.x + b.x, a.y + b.y); \
    } \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuCsub##suffix(Complex a, Complex b) { \
        return make_##Complex(a.x - b.x, a.y - b.y); \
    } \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuCmul##suffix(Complex a, Complex b) { \
        return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); \
    } \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuCfma##suffix(Complex a, Complex b, Complex c) { \
        return cuCadd##suffix(cuCmul##suffix(a, b), c); \
    } \
    /* Scaled by the divisor's size, so that its square stays in range. */ \
    __GRIDSTEP_COMPLEX_FUNCTION Complex cuCdiv##suffix(Complex a, Complex b) { \
        const Real size = fmax##suffix(fabs##suffix(b.x), fabs##suffix(b.y)); \
        const Complex turn = make_##Complex(b.x / size, -b.y / size); \
        const Complex turned = cuCmul##suffix(make_##Complex(a.x / size, a.y / size), turn); \
        const Real square = turn.x * turn.x + turn.y * turn.y; \
        return make_##Complex(turned.x / square, turned.y / square); \
    }
__GRIDSTEP_COMPLEX(cuFloatComplex, float, f)
__GRIDSTEP_COMPLEX(cuDoubleComplex, double, )

__GRIDSTEP_COMPLEX_FUNCTION cuComplex make_cuComplex(float real, float imaginary) {
    return make_cuFloatComplex(real, imaginary);
}
__GRIDSTEP_COMPLEX_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) {
    return make_cuDoubleComplex(z.x, z.y);
}
__GRIDSTEP_COMPLEX_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return make_cuFloatComplex((float)z.x, (float)z.y);
}

#undef __GRIDSTEP_COMPLEX
#undef __GRIDSTEP_COMPLEX_FUNCTION

#endif
