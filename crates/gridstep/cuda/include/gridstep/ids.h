// threadIdx and its kin.
#pragma once

#include "attributes.h"

#define __GRIDSTEP_AXIS(source, axis) \
    __GRIDSTEP_DEVICE static unsigned get_##axis() { return __nvvm_read_ptx_sreg_##source##_##axis(); } \
    __declspec(property(get = get_##axis)) unsigned axis;

#define __GRIDSTEP_ID(name, source) \
    struct __gridstep_##name { \
        __GRIDSTEP_AXIS(source, x) \
        __GRIDSTEP_AXIS(source, y) \
        __GRIDSTEP_AXIS(source, z) \
        __GRIDSTEP_DEVICE operator uint3() const { return uint3{x, y, z}; } \
        __GRIDSTEP_DEVICE operator dim3() const { return dim3(x, y, z); } \
    }; \
    __attribute__((nodebug)) constexpr __gridstep_##name name{};

__GRIDSTEP_ID(threadIdx, tid)
__GRIDSTEP_ID(blockIdx, ctaid)
__GRIDSTEP_ID(blockDim, ntid)
__GRIDSTEP_ID(gridDim, nctaid)
#undef __GRIDSTEP_ID
#undef __GRIDSTEP_AXIS

constexpr int warpSize = 32;

namespace __gridstep {
__GRIDSTEP_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }
__GRIDSTEP_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
__GRIDSTEP_DEVICE unsigned rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
} // namespace __gridstep
