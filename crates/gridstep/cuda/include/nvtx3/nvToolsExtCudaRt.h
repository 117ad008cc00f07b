/* Names for a profiler to show. None listens, so they do nothing. */
#ifndef GRIDSTEP_NVTX_RUNTIME_H
#define GRIDSTEP_NVTX_RUNTIME_H

#include "../driver_types.h"
#include "nvToolsExt.h"

static __inline__ void nvtxNameCudaDeviceA(int device, const char *name) { (void)device, (void)name; }
static __inline__ void nvtxNameCudaStreamA(cudaStream_t stream, const char *name) { (void)stream, (void)name; }
static __inline__ void nvtxNameCudaEventA(cudaEvent_t event, const char *name) { (void)event, (void)name; }

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA

#endif
