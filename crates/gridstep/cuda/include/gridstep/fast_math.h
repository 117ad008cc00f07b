// The approximate intrinsics. Here they are as exact as the functions that they approximate.
#pragma once

#include "math.h"

__GRIDSTEP_DEVICE float __sinf(float x) { return sinf(x); }
__GRIDSTEP_DEVICE float __cosf(float x) { return cosf(x); }
__GRIDSTEP_DEVICE float __tanf(float x) { return tanf(x); }
__GRIDSTEP_DEVICE float __tanhf(float x) { return tanhf(x); }
__GRIDSTEP_DEVICE float __expf(float x) { return expf(x); }
__GRIDSTEP_DEVICE float __exp10f(float x) { return exp10f(x); }
__GRIDSTEP_DEVICE float __logf(float x) { return logf(x); }
__GRIDSTEP_DEVICE float __log2f(float x) { return log2f(x); }
__GRIDSTEP_DEVICE float __log10f(float x) { return log10f(x); }
__GRIDSTEP_DEVICE float __fdividef(float x, float y) { return x / y; }
__GRIDSTEP_DEVICE float fdividef(float x, float y) { return x / y; }
__GRIDSTEP_DEVICE double fdivide(double x, double y) { return x / y; }
// Adding zero turns -0 into +0.
__GRIDSTEP_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f) + 0.0f; }
__GRIDSTEP_DEVICE void __sincosf(float x, float* sine, float* cosine) {
    *sine = sinf(x);
    *cosine = cosf(x);
}

// Defined as exp2(y * log2(x)), so a negative base gives NaN.
__GRIDSTEP_PRIMITIVE float __gridstep_powr(float, float);
__GRIDSTEP_DEVICE float __powf(float x, float y) { return __gridstep_powr(x, y); }
