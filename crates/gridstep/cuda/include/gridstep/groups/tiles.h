// Tiles: runs of a block's threads whose number is a power of two that is known when compiling.
#pragma once

#include "coalesced.h"

namespace __gridstep {

using cooperative_groups::thread_group;

__GRIDSTEP_DEVICE unsigned tile_mask(unsigned size) { return all_lanes >> (32 - size) << segment_start(size); }

template <unsigned Size> struct lane_tile : thread_group {
    __GRIDSTEP_DEVICE lane_tile() : thread_group(__sort::lanes, mask()) {}

    __GRIDSTEP_DEVICE static unsigned mask() { return tile_mask(Size); }
    __GRIDSTEP_DEVICE static void sync() { __syncwarp(mask()); }

    template <class Value> __GRIDSTEP_DEVICE Value shfl(Value value, int rank) const {
        return shuffled(mask(), value, lane_at(rank, Size));
    }
    template <class Value> __GRIDSTEP_DEVICE Value shfl_up(Value value, unsigned delta) const {
        return shuffled(mask(), value, lane_up(delta, Size));
    }
    template <class Value> __GRIDSTEP_DEVICE Value shfl_down(Value value, unsigned delta) const {
        return shuffled(mask(), value, lane_down(delta, Size));
    }
    template <class Value> __GRIDSTEP_DEVICE Value shfl_xor(Value value, unsigned bits) const {
        return shuffled(mask(), value, lane_xor(bits, Size));
    }

    __GRIDSTEP_DEVICE int any(int predicate) const { return __any_sync(mask(), predicate); }
    __GRIDSTEP_DEVICE int all(int predicate) const { return __all_sync(mask(), predicate); }
    __GRIDSTEP_DEVICE unsigned ballot(int predicate) const {
        return __ballot_sync(mask(), predicate) >> segment_start(Size);
    }
    template <class Value> __GRIDSTEP_DEVICE unsigned match_any(Value value) const {
        return __match_any_sync(mask(), value) >> segment_start(Size);
    }
    template <class Value> __GRIDSTEP_DEVICE unsigned match_all(Value value, int& all_match) const {
        return __match_all_sync(mask(), value, &all_match) >> segment_start(Size);
    }
};

// The shared memory through which tiles of several warps meet.
struct tile_memory {
    // A binary tree, with the tiles of 512 threads at 2 and 3 and those of 64 from 16 on.
    unsigned arrived[32];
    // A word from each warp.
    unsigned posted[32];

    __GRIDSTEP_DEVICE static tile_memory& of_block() {
        static __attribute__((shared)) tile_memory memory;
        return memory;
    }

    // The whole block calls this.
    __GRIDSTEP_DEVICE static void reset() {
        __syncthreads();
        if (rank_in_block() < 32) of_block().arrived[rank_in_block()] = 0;
        __syncthreads();
    }
};

template <unsigned Size> struct warps_tile : thread_group {
    __GRIDSTEP_DEVICE warps_tile()
        : thread_group(__sort::warps, Size / 32, &tile_memory::of_block().arrived[(1024 + rank_in_block()) / Size]) {}

    __GRIDSTEP_DEVICE void sync() const { sync_warps(__warps_arrived, Size / 32); }

    // The value that the tile's `warp`-th warp has in lane `source_lane`. Each thread may name another warp.
    template <class Value> __GRIDSTEP_DEVICE Value from_warp(Value value, unsigned warp, unsigned source_lane) const {
        unsigned words[(sizeof value + 3) / 4] = {}, *posted = tile_memory::of_block().posted;
        __builtin_memcpy(words, &value, sizeof value);
        for (unsigned& word : words) {
            if (lane() == source_lane) posted[rank_in_block() / 32] = word;
            sync();
            word = posted[rank_in_block() / Size * (Size / 32) + warp];
            sync();
        }
        __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
        return value;
    }

    // All threads must name the same rank.
    template <class Value> __GRIDSTEP_DEVICE Value shfl(Value value, unsigned rank) const {
        return from_warp(value, rank % Size / 32, rank % 32);
    }
    __GRIDSTEP_DEVICE int any(int predicate) const {
        return __any_sync(all_lanes, from_warp(__any_sync(all_lanes, predicate), lane() % (Size / 32), 0));
    }
    __GRIDSTEP_DEVICE int all(int predicate) const { return !any(!predicate); }
};

} // namespace __gridstep

namespace cooperative_groups {

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void>
    : public std::conditional<Size <= 32, __gridstep::lane_tile<Size>, __gridstep::warps_tile<Size>>::type,
      public __gridstep::partition_place {
    static_assert(Size != 0 && Size <= 512 && (Size & (Size - 1)) == 0, "a tile's size is a power of two up to 512");

public:
    __GRIDSTEP_DEVICE thread_block_tile(unsigned own_rank, unsigned groups) : partition_place(own_rank, groups) {}

    __GRIDSTEP_DEVICE static unsigned thread_rank() { return __gridstep::rank_in_block() % Size; }
    __GRIDSTEP_DEVICE static constexpr unsigned num_threads() { return Size; }
    __GRIDSTEP_DEVICE static constexpr unsigned size() { return Size; }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {
public:
    __GRIDSTEP_DEVICE thread_block_tile(unsigned own_rank, unsigned groups)
        : thread_block_tile<Size, void>(own_rank, groups) {}
};

__GRIDSTEP_DEVICE thread_block_tile<1> this_thread() {
    return {__gridstep::rank_in_block(), __gridstep::threads_in_block()};
}

} // namespace cooperative_groups
