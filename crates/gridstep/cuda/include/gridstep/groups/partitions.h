// Ways to split a group into smaller ones.
#pragma once

#include "block_and_grid.h"
#include "tiles.h"

namespace __gridstep {
// Only kernels that have tiles of several warps get the shared memory for them.
__GRIDSTEP_DEVICE void prepare_tiles(std::true_type) { tile_memory::reset(); }
__GRIDSTEP_DEVICE void prepare_tiles(std::false_type) {}
} // namespace __gridstep

namespace cooperative_groups {

template <unsigned Size, class Parent>
__GRIDSTEP_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    __gridstep::prepare_tiles(std::integral_constant<bool, (Size > 32 && std::is_same<Parent, thread_block>::value)>());
    return {unsigned(parent.thread_rank()) / Size, (unsigned(parent.size()) + Size - 1) / Size};
}

__GRIDSTEP_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    const unsigned own = parent.thread_rank() / size;
    unsigned mask = 0;
    for (unsigned rest = parent.__members, rank = 0; rest != 0; rest &= rest - 1, rank++) {
        mask |= rest & -rest & -unsigned(rank / size == own);
    }
    return coalesced_group(mask, own, (parent.size() + size - 1) / size);
}

__GRIDSTEP_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
    if (size == 0 || size > 32 || (size & (size - 1)) != 0) {
        __gridstep_assert_fail("the size given to tiled_partition is a power of two up to 32");
    }
    if (parent.__kind == thread_group::__sort::lanes) return tiled_partition(coalesced_group(parent.__members), size);
    // The block's last warp may be short.
    const unsigned warp_threads = min(thread_block::size() - (thread_block::thread_rank() & ~31u), 32u);
    return coalesced_group(__gridstep::tile_mask(size) & __gridstep::all_lanes >> (32 - warp_threads));
}

template <class Group, class Label>
__GRIDSTEP_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
    const unsigned mask = __match_any_sync(parent.__members, (unsigned long long)label), first = mask & -mask;
    const unsigned firsts = __ballot_sync(parent.__members, first == 1u << __gridstep::lane());
    return coalesced_group(mask, __popc(firsts & (first - 1)), __popc(firsts));
}

template <class Group> __GRIDSTEP_DEVICE coalesced_group binary_partition(const Group& parent, bool predicate) {
    const unsigned mask = __match_any_sync(parent.__members, int(predicate));
    return coalesced_group(mask, predicate && mask != parent.__members, 1 + (mask != parent.__members));
}

} // namespace cooperative_groups
