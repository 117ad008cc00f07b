// The bfloat16 format, which is the top half of a float, for the host and the device.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__

#include "cuda_fp16.h"

typedef struct __attribute__((aligned(2))) {
    unsigned short x;
} __nv_bfloat16_raw;

typedef struct __attribute__((aligned(4))) {
    unsigned short x, y;
} __nv_bfloat162_raw;

#ifdef __cplusplus
#include "gridstep/narrow/formats.h"

#define __CUDA_BF16_TYPES_EXIST__

#define __GRIDSTEP_ONE __nv_bfloat16
#define __GRIDSTEP_TWO __nv_bfloat162
#define __GRIDSTEP_ONE_RAW __nv_bfloat16_raw
#define __GRIDSTEP_TWO_RAW __nv_bfloat162_raw
#define __GRIDSTEP_FORMAT __gridstep::bfloat16_format
#define __GRIDSTEP_NAMED(prefix, suffix) prefix##bfloat16##suffix
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __GRIDSTEP_IMPLICIT
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __GRIDSTEP_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __GRIDSTEP_PAIR_OPERATORS
#endif
#include "gridstep/narrow/family.h"

__GRIDSTEP_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16((unsigned short)0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16((unsigned short)0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16((unsigned short)0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16((unsigned short)0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16((unsigned short)0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16((unsigned short)0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16((unsigned short)0x7fff)
#endif

#endif
