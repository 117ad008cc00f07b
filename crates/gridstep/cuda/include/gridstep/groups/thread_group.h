// The base of all groups, which knows at run time what sort it is, and the barriers that the engine does not have.
#pragma once

#include "../device.h"

namespace __gridstep {

__GRIDSTEP_DEVICE unsigned long long blocks_in_grid() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
__GRIDSTEP_DEVICE unsigned long long rank_of_block() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
}

// The engine starts more blocks while those that run wait. The last to arrive leaves the count at zero, for any grid.
__GRIDSTEP_DEVICE void sync_grid() {
    static unsigned arrived, generation;
    __syncthreads();
    if (rank_in_block() == 0) {
        const unsigned last = unsigned(blocks_in_grid() - 1);
        const unsigned before = __gridstep_atomic_load_explicit(&generation, relaxed, device_scope);
        if (__gridstep_atomic_fetch_inc_explicit(&arrived, last, acq_rel, device_scope) == last) {
            __gridstep_atomic_fetch_add_explicit(&generation, 1u, release, device_scope);
        }
        while (__gridstep_atomic_load_explicit(&generation, acquire, device_scope) == before) {}
    }
    __syncthreads();
}

// A barrier of some whole warps, on a count in shared memory that only grows.
__GRIDSTEP_DEVICE void sync_warps(unsigned* arrived, unsigned warps) {
    __syncwarp();
    if (lane() == 0) {
        const unsigned before = __gridstep_atomic_fetch_add_explicit(arrived, 1u, acq_rel, block_scope);
        const unsigned goal = (before | (warps - 1)) + 1;
        while (int(__gridstep_atomic_load_explicit(arrived, acquire, block_scope) - goal) < 0) {}
    }
    __syncwarp();
}

__GRIDSTEP_DEVICE unsigned rank_in_mask(unsigned mask) { return __popc(mask & ((1u << lane()) - 1)); }

// Shuffles any trivially copyable value, a word at a time.
template <class Value> __GRIDSTEP_DEVICE Value shuffled(unsigned mask, Value value, int source_lane) {
    unsigned words[(sizeof value + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = __gridstep_warp_shuffle(mask, word, source_lane);
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
    return value;
}

} // namespace __gridstep

namespace cooperative_groups {

class thread_group {
public:
    enum class __sort { lanes, warps, block, grid };

    __sort __kind;
    // The mask of the lanes, or the number of warps.
    unsigned __members;
    unsigned* __warps_arrived;

    __GRIDSTEP_DEVICE explicit thread_group(__sort kind, unsigned members = 0, unsigned* warps_arrived = nullptr)
        : __kind(kind), __members(members), __warps_arrived(warps_arrived) {}

    __GRIDSTEP_DEVICE void sync() const {
        switch (__kind) {
        case __sort::lanes: return __syncwarp(__members);
        case __sort::warps: return __gridstep::sync_warps(__warps_arrived, __members);
        case __sort::block: return __syncthreads();
        default: return __gridstep::sync_grid();
        }
    }

    __GRIDSTEP_DEVICE unsigned long long num_threads() const {
        switch (__kind) {
        case __sort::lanes: return __popc(__members);
        case __sort::warps: return __members * warpSize;
        case __sort::block: return __gridstep::threads_in_block();
        default: return __gridstep::blocks_in_grid() * __gridstep::threads_in_block();
        }
    }

    __GRIDSTEP_DEVICE unsigned long long thread_rank() const {
        switch (__kind) {
        case __sort::lanes: return __gridstep::rank_in_mask(__members);
        case __sort::warps: return __gridstep::rank_in_block() % (__members * warpSize);
        case __sort::block: return __gridstep::rank_in_block();
        default: return __gridstep::rank_of_block() * __gridstep::threads_in_block() + __gridstep::rank_in_block();
        }
    }

    __GRIDSTEP_DEVICE unsigned long long size() const { return num_threads(); }
};

template <class Group> __GRIDSTEP_DEVICE void sync(const Group& group) { group.sync(); }
template <class Group> __GRIDSTEP_DEVICE void synchronize(const Group& group) { group.sync(); }
template <class Group> __GRIDSTEP_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}
template <class Group> __GRIDSTEP_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
    return group.size();
}

template <class Group, class Function, class... Arguments>
__GRIDSTEP_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__GRIDSTEP_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) ->
    typename std::decay<decltype(function(static_cast<Arguments&&>(arguments)...))>::type {
    typename std::decay<decltype(function(static_cast<Arguments&&>(arguments)...))>::type result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups
