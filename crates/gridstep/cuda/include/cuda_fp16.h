// IEEE half precision, for the host and the device.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__

typedef struct __attribute__((aligned(2))) {
    unsigned short x;
} __half_raw;

typedef struct __attribute__((aligned(4))) {
    unsigned short x, y;
} __half2_raw;

#ifdef __cplusplus
#include "gridstep/narrow/formats.h"

#define __CUDA_FP16_TYPES_EXIST__

#define __GRIDSTEP_ONE __half
#define __GRIDSTEP_TWO __half2
#define __GRIDSTEP_ONE_RAW __half_raw
#define __GRIDSTEP_TWO_RAW __half2_raw
#define __GRIDSTEP_FORMAT __gridstep::half_format
#define __GRIDSTEP_NAMED(prefix, suffix) prefix##half##suffix
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __GRIDSTEP_IMPLICIT
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __GRIDSTEP_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __GRIDSTEP_PAIR_OPERATORS
#endif
#include "gridstep/narrow/family.h"

__GRIDSTEP_BOTH __half2 __half2half2(__half x) { return {x, x}; }

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __half nv_half, __nv_half;
typedef __half2 nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half((unsigned short)0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half((unsigned short)0x8000)
#define CUDART_ONE_FP16 __ushort_as_half((unsigned short)0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half((unsigned short)0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half((unsigned short)0x7bff)
#define CUDART_INF_FP16 __ushort_as_half((unsigned short)0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half((unsigned short)0x7fff)
#endif

#endif
