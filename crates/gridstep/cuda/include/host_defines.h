/* CUDA's qualifiers. There is no guard: Thrust undefines some of them, and a later inclusion brings them back. */
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__
#endif

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __launch_bounds__

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#ifdef __CUDA_ARCH__
#define __global__ __attribute__((global))
/* clang ignores its `managed` attribute in CUDA, so a section marks these. */
#define __managed__ __attribute__((device, section(".gridstep.managed")))
#else
/* On the host a kernel is a stub that launches it, which must not claim the kernel's lines. */
#define __global__ __attribute__((global, nodebug))
/* Each has pages of its own, which take no room in the file, so that the driver can see the host touch it. */
#define __managed__ __attribute__((device, aligned(4096), section(".sbss.gridstep")))
#endif
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

#ifndef GRIDSTEP_WRAPPER
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define __cudart_builtin__
#define __grid_constant__
#define __maxnreg__(count)
#define __inline_hint__
#define CUDARTAPI
#define CUDART_CB

/* For the small functions of these headers, so that reports and gdb show the caller's line. */
#ifdef __clang__
#define GRIDSTEP_WRAPPER __inline__ __attribute__((always_inline, nodebug))
#else
#define GRIDSTEP_WRAPPER __inline__ __attribute__((always_inline, artificial))
#endif
#endif
