// The C interface of asynchronous copies. Here a copy is done at once, so there is nothing to wait for.
#pragma once

#include "cuda_runtime.h"

#ifdef __CUDA__
// The last `zeros` of the bytes are filled and not read.
__GRIDSTEP_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
    memcpy(to, from, bytes - zeros);
    memset(static_cast<char*>(to) + bytes - zeros, 0, zeros);
}
__GRIDSTEP_DEVICE void __pipeline_commit() {}
__GRIDSTEP_DEVICE void __pipeline_wait_prior(size_t) {}
#endif
