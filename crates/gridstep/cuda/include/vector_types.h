/* char1 to double4, and dim3. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#include "host_defines.h"

#define GRIDSTEP_VECTORS(name, T)                                                       \
    typedef struct name##1 { T x; } name##1;                                            \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                \
    typedef struct name##3 { T x, y, z; } name##3;                                      \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;

#define GRIDSTEP_EACH_VECTOR_ELEMENT(apply) \
    apply(char, signed char)                \
    apply(uchar, unsigned char)             \
    apply(short, short)                     \
    apply(ushort, unsigned short)           \
    apply(int, int)                         \
    apply(uint, unsigned int)               \
    apply(long, long)                       \
    apply(ulong, unsigned long)             \
    apply(longlong, long long)              \
    apply(ulonglong, unsigned long long)    \
    apply(float, float)                     \
    apply(double, double)

GRIDSTEP_EACH_VECTOR_ELEMENT(GRIDSTEP_VECTORS)
#undef GRIDSTEP_VECTORS

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
#if __cplusplus >= 201103L
#define GRIDSTEP_CONSTEXPR constexpr
#else
#define GRIDSTEP_CONSTEXPR
#endif
    __host__ __device__ GRIDSTEP_WRAPPER GRIDSTEP_CONSTEXPR dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1)
        : x(vx), y(vy), z(vz) {}
    __host__ __device__ GRIDSTEP_WRAPPER GRIDSTEP_CONSTEXPR dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
#if __cplusplus >= 201103L
    __host__ __device__ GRIDSTEP_WRAPPER constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
#undef GRIDSTEP_CONSTEXPR
#endif
} dim3;

#endif
