// Names that libraries such as Thrust expect of nvcc.
#pragma once

#include "attributes.h"

// To clang, a lambda marked __device__ is an ordinary one, whose result type the host can ask for.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

// Thrust 2.8 puts [[deprecated]] after __device__, which clang 15 cannot parse.
#if __clang_major__ < 16 && !defined(CCCL_IGNORE_DEPRECATED_API)
#define CCCL_IGNORE_DEPRECATED_API
#endif

// Launches from device code. Thrust names these where it never runs them; a real use is refused as undefined.
extern "C" {
__attribute__((device)) void* cudaGetParameterBuffer(size_t alignment, size_t bytes);
__attribute__((device)) cudaError_t cudaLaunchDevice(void* kernel, void* parameters, dim3 grid, dim3 block,
                                                     unsigned shared_bytes, cudaStream_t);
}
__attribute__((host, device)) cudaError_t __cudaDeviceSynchronizeDeprecationAvoidance();
