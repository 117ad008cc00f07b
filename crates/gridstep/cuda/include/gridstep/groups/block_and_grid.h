// The groups of a whole block and a whole grid. Their split barriers do all their waiting in `barrier_wait`.
#pragma once

#include "thread_group.h"

namespace cooperative_groups {

class thread_block : public thread_group {
public:
    struct arrival_token {};

    __GRIDSTEP_DEVICE thread_block() : thread_group(__sort::block) {}

    __GRIDSTEP_DEVICE static void sync() { __syncthreads(); }
    __GRIDSTEP_DEVICE arrival_token barrier_arrive() const { return {}; }
    __GRIDSTEP_DEVICE void barrier_wait(arrival_token&&) const { sync(); }

    __GRIDSTEP_DEVICE static unsigned thread_rank() { return __gridstep::rank_in_block(); }
    __GRIDSTEP_DEVICE static unsigned num_threads() { return __gridstep::threads_in_block(); }
    __GRIDSTEP_DEVICE static unsigned size() { return num_threads(); }
    __GRIDSTEP_DEVICE static dim3 group_index() { return blockIdx; }
    __GRIDSTEP_DEVICE static dim3 thread_index() { return threadIdx; }
    __GRIDSTEP_DEVICE static dim3 dim_threads() { return blockDim; }
    __GRIDSTEP_DEVICE static dim3 group_dim() { return blockDim; }
};

// Older GPUs need the program to supply memory for tiles of several warps. Here those bring their own.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

__GRIDSTEP_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize> __GRIDSTEP_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
    return {};
}

class grid_group : public thread_group {
public:
    struct arrival_token {};

    __GRIDSTEP_DEVICE grid_group() : thread_group(__sort::grid) {}

    __GRIDSTEP_DEVICE bool is_valid() const { return true; }
    __GRIDSTEP_DEVICE void sync() const { __gridstep::sync_grid(); }
    __GRIDSTEP_DEVICE arrival_token barrier_arrive() const { return {}; }
    __GRIDSTEP_DEVICE void barrier_wait(arrival_token&&) const { sync(); }

    __GRIDSTEP_DEVICE static unsigned long long block_rank() { return __gridstep::rank_of_block(); }
    __GRIDSTEP_DEVICE static unsigned long long num_blocks() { return __gridstep::blocks_in_grid(); }
    __GRIDSTEP_DEVICE static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    __GRIDSTEP_DEVICE static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    __GRIDSTEP_DEVICE static unsigned long long size() { return num_threads(); }
    __GRIDSTEP_DEVICE static dim3 block_index() { return blockIdx; }
    __GRIDSTEP_DEVICE static dim3 dim_blocks() { return gridDim; }
    __GRIDSTEP_DEVICE static dim3 group_dim() { return gridDim; }
    __GRIDSTEP_DEVICE static dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    __GRIDSTEP_DEVICE static dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

__GRIDSTEP_DEVICE grid_group this_grid() { return {}; }

} // namespace cooperative_groups
