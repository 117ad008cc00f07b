/* No profiler listens, so these only succeed. */
#ifndef __CUDA_PROFILER_API_H__
#define __CUDA_PROFILER_API_H__

#include "driver_types.h"

static GRIDSTEP_WRAPPER cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
static GRIDSTEP_WRAPPER cudaError_t cudaProfilerStop(void) { return cudaSuccess; }

#endif
