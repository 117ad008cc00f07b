/* make_char1 to make_double4. */
#ifndef __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

#define GRIDSTEP_MAKER(type, parameters, ...)                                    \
    static __host__ __device__ GRIDSTEP_WRAPPER type make_##type parameters {    \
        type made = {__VA_ARGS__};                                               \
        return made;                                                             \
    }
#define GRIDSTEP_MAKERS(name, T)                      \
    GRIDSTEP_MAKER(name##1, (T x), x)                 \
    GRIDSTEP_MAKER(name##2, (T x, T y), x, y)         \
    GRIDSTEP_MAKER(name##3, (T x, T y, T z), x, y, z) \
    GRIDSTEP_MAKER(name##4, (T x, T y, T z, T w), x, y, z, w)

GRIDSTEP_EACH_VECTOR_ELEMENT(GRIDSTEP_MAKERS)
#undef GRIDSTEP_MAKERS
#undef GRIDSTEP_MAKER

#endif
