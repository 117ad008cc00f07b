/* The runtime's interface, with its C++ overloads. `gridstep cc` includes it at the top of each CUDA source. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "library_types.h"
#include "vector_functions.h"

#ifdef __cplusplus
extern "C++" {

#define GRIDSTEP_OVERLOAD static GRIDSTEP_WRAPPER cudaError_t
#define GRIDSTEP_FOR_ANY template <class T> GRIDSTEP_OVERLOAD
#define GRIDSTEP_ADDRESS(symbol) ((const void *)__builtin_addressof(symbol))

/* Older names */

GRIDSTEP_OVERLOAD cudaThreadGetLimit(size_t *pValue, cudaLimit limit) { return ::cudaDeviceGetLimit(pValue, limit); }
GRIDSTEP_OVERLOAD cudaThreadSetLimit(cudaLimit limit, size_t value) { return ::cudaDeviceSetLimit(limit, value); }
GRIDSTEP_OVERLOAD cudaThreadGetCacheConfig(cudaFuncCache *pCacheConfig) { return ::cudaDeviceGetCacheConfig(pCacheConfig); }
GRIDSTEP_OVERLOAD cudaThreadSetCacheConfig(cudaFuncCache cacheConfig) { return ::cudaDeviceSetCacheConfig(cacheConfig); }

/* Memory */

GRIDSTEP_FOR_ANY cudaMalloc(T **devPtr, size_t size) { return ::cudaMalloc((void **)devPtr, size); }
GRIDSTEP_FOR_ANY cudaMallocPitch(T **devPtr, size_t *pitch, size_t width, size_t height) {
    return ::cudaMallocPitch((void **)devPtr, pitch, width, height);
}
GRIDSTEP_FOR_ANY cudaMallocManaged(T **devPtr, size_t size, unsigned int flags = cudaMemAttachGlobal) {
    return ::cudaMallocManaged((void **)devPtr, size, flags);
}
GRIDSTEP_FOR_ANY cudaHostAlloc(T **ptr, size_t size, unsigned int flags) {
    return ::cudaHostAlloc((void **)ptr, size, flags);
}
GRIDSTEP_FOR_ANY cudaMallocHost(T **ptr, size_t size, unsigned int flags = 0) {
    return flags ? ::cudaHostAlloc((void **)ptr, size, flags) : ::cudaMallocHost((void **)ptr, size);
}
GRIDSTEP_FOR_ANY cudaHostGetDevicePointer(T **pDevice, void *pHost, unsigned int flags) {
    return ::cudaHostGetDevicePointer((void **)pDevice, pHost, flags);
}
GRIDSTEP_FOR_ANY cudaMallocAsync(T **ptr, size_t size, cudaStream_t stream) {
    return ::cudaMallocAsync((void **)ptr, size, stream);
}
GRIDSTEP_FOR_ANY cudaMallocAsync(T **ptr, size_t size, cudaMemPool_t memPool, cudaStream_t stream) {
    return ::cudaMallocFromPoolAsync((void **)ptr, size, memPool, stream);
}
GRIDSTEP_FOR_ANY cudaMallocFromPoolAsync(T **ptr, size_t size, cudaMemPool_t memPool, cudaStream_t stream) {
    return ::cudaMallocFromPoolAsync((void **)ptr, size, memPool, stream);
}
GRIDSTEP_FOR_ANY cudaStreamAttachMemAsync(cudaStream_t stream, T *devPtr, size_t length = 0,
                                          unsigned int flags = cudaMemAttachSingle) {
    return ::cudaStreamAttachMemAsync(stream, (void *)devPtr, length, flags);
}

/* Variables of device code */

GRIDSTEP_FOR_ANY cudaGetSymbolAddress(void **devPtr, const T &symbol) {
    return ::cudaGetSymbolAddress(devPtr, GRIDSTEP_ADDRESS(symbol));
}
GRIDSTEP_FOR_ANY cudaGetSymbolSize(size_t *size, const T &symbol) {
    return ::cudaGetSymbolSize(size, GRIDSTEP_ADDRESS(symbol));
}
GRIDSTEP_FOR_ANY cudaMemcpyToSymbol(const T &symbol, const void *src, size_t count, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return ::cudaMemcpyToSymbol(GRIDSTEP_ADDRESS(symbol), src, count, offset, kind);
}
GRIDSTEP_FOR_ANY cudaMemcpyToSymbolAsync(const T &symbol, const void *src, size_t count, size_t offset = 0,
                                         cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return ::cudaMemcpyToSymbolAsync(GRIDSTEP_ADDRESS(symbol), src, count, offset, kind, stream);
}
GRIDSTEP_FOR_ANY cudaMemcpyFromSymbol(void *dst, const T &symbol, size_t count, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return ::cudaMemcpyFromSymbol(dst, GRIDSTEP_ADDRESS(symbol), count, offset, kind);
}
GRIDSTEP_FOR_ANY cudaMemcpyFromSymbolAsync(void *dst, const T &symbol, size_t count, size_t offset = 0,
                                           cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return ::cudaMemcpyFromSymbolAsync(dst, GRIDSTEP_ADDRESS(symbol), count, offset, kind, stream);
}

/* Events and graphs */

GRIDSTEP_OVERLOAD cudaEventCreate(cudaEvent_t *event, unsigned int flags) {
    return ::cudaEventCreateWithFlags(event, flags);
}
GRIDSTEP_OVERLOAD cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
    return ::cudaGraphInstantiate(pGraphExec, graph, 0);
}

/* Kernels */

GRIDSTEP_FOR_ANY cudaLaunchKernel(T *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem = 0,
                                  cudaStream_t stream = 0) {
    return ::cudaLaunchKernel((const void *)func, gridDim, blockDim, args, sharedMem, stream);
}
GRIDSTEP_FOR_ANY cudaLaunchCooperativeKernel(T *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem = 0,
                                             cudaStream_t stream = 0) {
    return ::cudaLaunchCooperativeKernel((const void *)func, gridDim, blockDim, args, sharedMem, stream);
}
GRIDSTEP_FOR_ANY cudaFuncGetAttributes(cudaFuncAttributes *attr, T *entry) {
    return ::cudaFuncGetAttributes(attr, (const void *)entry);
}
GRIDSTEP_FOR_ANY cudaFuncSetAttribute(T *entry, cudaFuncAttribute attr, int value) {
    return ::cudaFuncSetAttribute((const void *)entry, attr, value);
}
GRIDSTEP_FOR_ANY cudaFuncSetCacheConfig(T *func, cudaFuncCache cacheConfig) {
    return ::cudaFuncSetCacheConfig((const void *)func, cacheConfig);
}
GRIDSTEP_FOR_ANY cudaFuncSetSharedMemConfig(T *func, cudaSharedMemConfig config) {
    return ::cudaFuncSetSharedMemConfig((const void *)func, config);
}

#if __cplusplus >= 201103L
template <class... Parameters> struct __gridstep_launcher {
    GRIDSTEP_OVERLOAD launch(const cudaLaunchConfig_t *config, const void *kernel, Parameters... converted) {
        void *addresses[] = {(void *)__builtin_addressof(converted)..., nullptr};
        return ::cudaLaunchKernelExC(config, kernel, addresses);
    }
};

template <class... Parameters, class... Arguments>
GRIDSTEP_OVERLOAD cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...), Arguments &&...args) {
    return __gridstep_launcher<Parameters...>::launch(config, (const void *)kernel, static_cast<Arguments &&>(args)...);
}
#endif

/* Occupancy */

GRIDSTEP_FOR_ANY cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, T func, int blockSize, size_t dynamicSMemSize) {
    return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (const void *)func, blockSize, dynamicSMemSize);
}
GRIDSTEP_FOR_ANY cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, T func, int blockSize,
                                                                        size_t dynamicSMemSize, unsigned int flags) {
    return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, (const void *)func, blockSize,
                                                                    dynamicSMemSize, flags);
}
GRIDSTEP_FOR_ANY cudaOccupancyAvailableDynamicSMemPerBlock(size_t *dynamicSmemSize, T func, int numBlocks, int blockSize) {
    return ::cudaOccupancyAvailableDynamicSMemPerBlock(dynamicSmemSize, (const void *)func, numBlocks, blockSize);
}

/* Finds the largest block of those that keep the most threads on a multiprocessor. */
template <class SharedBytes, class T>
GRIDSTEP_OVERLOAD cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int *minGridSize, int *blockSize, T func,
                                                                          SharedBytes sharedBytes, int blockSizeLimit = 0,
                                                                          unsigned int flags = 0) {
    cudaFuncAttributes kernel;
    int processors = 0, mostThreads = 0;
    if (!minGridSize || !blockSize) return cudaErrorInvalidValue;
    cudaError_t status = ::cudaFuncGetAttributes(&kernel, (const void *)func);
    if (status == cudaSuccess) status = ::cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    if (status != cudaSuccess) return status;
    if (blockSizeLimit <= 0 || blockSizeLimit > kernel.maxThreadsPerBlock) blockSizeLimit = kernel.maxThreadsPerBlock;
    *minGridSize = *blockSize = 0;
    for (int size = blockSizeLimit; size > 0 && status == cudaSuccess; size = (size - 1) / 32 * 32) {
        int blocks = 0;
        status = ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, (const void *)func, size,
                                                                          sharedBytes(size), flags);
        if (blocks * size > mostThreads) {
            mostThreads = blocks * size;
            *minGridSize = blocks * processors;
            *blockSize = size;
        }
    }
    return status;
}

template <class SharedBytes, class T>
GRIDSTEP_OVERLOAD cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *minGridSize, int *blockSize, T func,
                                                                 SharedBytes sharedBytes, int blockSizeLimit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(minGridSize, blockSize, func, sharedBytes, blockSizeLimit);
}

struct __gridstep_fixed_bytes {
    size_t bytes;
    size_t operator()(int) const { return bytes; }
};

GRIDSTEP_FOR_ANY cudaOccupancyMaxPotentialBlockSizeWithFlags(int *minGridSize, int *blockSize, T func,
                                                             size_t dynamicSMemSize = 0, int blockSizeLimit = 0,
                                                             unsigned int flags = 0) {
    __gridstep_fixed_bytes fixed = {dynamicSMemSize};
    return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(minGridSize, blockSize, func, fixed, blockSizeLimit, flags);
}
GRIDSTEP_FOR_ANY cudaOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize, T func, size_t dynamicSMemSize = 0,
                                                    int blockSizeLimit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeWithFlags(minGridSize, blockSize, func, dynamicSMemSize, blockSizeLimit);
}

#undef GRIDSTEP_ADDRESS
#undef GRIDSTEP_FOR_ANY
#undef GRIDSTEP_OVERLOAD
}
#endif

#ifdef __CUDA__
#include "gridstep/device.h"
#endif

#endif
