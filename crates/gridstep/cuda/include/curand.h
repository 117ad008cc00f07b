/* Programs include this beside curand_kernel.h. Any use of the host API starts with one of these types. */
#pragma once

#include "cuda_runtime.h"

#define __GRIDSTEP_PREBUILT \
    __attribute__((unavailable("cuRAND's host API is one of NVIDIA's prebuilt libraries, which gridstep cannot run; " \
                               "use curand_kernel.h, or make the numbers on the host")))
typedef struct curandGenerator_st* curandGenerator_t __GRIDSTEP_PREBUILT;
typedef int curandStatus_t __GRIDSTEP_PREBUILT;
#undef __GRIDSTEP_PREBUILT
