/* Of the driver API, only its types and the questions about the device. Modules cannot be loaded. */
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#include "cuda_runtime_api.h"

#define CUDA_VERSION 12000
#define CUDAAPI

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUkern_st *CUkernel;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

enum cudaError_enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_INVALID_DEVICE = 101,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_NOT_SUPPORTED = 801,
    CUDA_ERROR_UNKNOWN = 999
};
typedef enum cudaError_enum CUresult;

enum CUdevice_attribute_enum {
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
};
typedef enum CUdevice_attribute_enum CUdevice_attribute;

/* The two APIs number their errors and attributes alike. */
#define GRIDSTEP_DRIVER_CALL static GRIDSTEP_WRAPPER CUresult

GRIDSTEP_DRIVER_CALL cuInit(unsigned int flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
GRIDSTEP_DRIVER_CALL cuDriverGetVersion(int *version) { return (CUresult)cudaDriverGetVersion(version); }
GRIDSTEP_DRIVER_CALL cuDeviceGetCount(int *count) { return (CUresult)cudaGetDeviceCount(count); }
GRIDSTEP_DRIVER_CALL cuDeviceGet(CUdevice *device, int ordinal) {
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : (CUresult)cudaGetDevice(device);
}
GRIDSTEP_DRIVER_CALL cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    return (CUresult)cudaDeviceGetAttribute(pi, (enum cudaDeviceAttr)attrib, dev);
}
GRIDSTEP_DRIVER_CALL cuDeviceGetName(char *name, int len, CUdevice dev) {
    struct cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, dev);
    if (status == cudaSuccess && len > 0) __builtin_snprintf(name, (size_t)len, "%s", properties.name);
    return (CUresult)status;
}
GRIDSTEP_DRIVER_CALL cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    size_t unused;
    return dev ? CUDA_ERROR_INVALID_DEVICE : (CUresult)cudaMemGetInfo(&unused, bytes);
}
GRIDSTEP_DRIVER_CALL cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = cudaGetErrorString((cudaError_t)error);
    return CUDA_SUCCESS;
}

#undef GRIDSTEP_DRIVER_CALL

#endif
