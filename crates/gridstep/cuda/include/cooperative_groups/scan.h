// Prefix sums over a tile or a coalesced group.
#pragma once

#include "../cooperative_groups.h"
#include "../gridstep/groups/operators.h"

namespace __gridstep {

namespace cg = cooperative_groups;

template <class Group, class Value, class Operator>
__GRIDSTEP_DEVICE Value scan_lanes(const Group& group, Value value, Operator& combine) {
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        const Value before = group.shfl_up(value, delta);
        if (group.thread_rank() >= delta) value = combine(before, value);
    }
    return value;
}

// A thread's inclusive scan, and that of the thread before it.
template <class Value> struct scans {
    Value own, previous;
};

template <class Value, class Operator>
__GRIDSTEP_DEVICE scans<Value> scan(const cg::coalesced_group& group, Value value, Operator& combine) {
    value = scan_lanes(group, value, combine);
    return {value, group.shfl_up(value, 1)};
}

template <unsigned Size, class Value, class Operator>
__GRIDSTEP_DEVICE only_if<Size <= 32, scans<Value>> scan(const cg::thread_block_tile<Size>& tile, Value value,
                                                         Operator& combine) {
    value = scan_lanes(tile, value, combine);
    return {value, tile.shfl_up(value, 1)};
}

template <unsigned Size, class Value, class Operator>
__GRIDSTEP_DEVICE only_if<(Size > 32), scans<Value>> scan(const cg::thread_block_tile<Size>& tile, Value value,
                                                          Operator& combine) {
    const cg::thread_block_tile<32> warp(0, 1);
    const cg::thread_block_tile<Size / 32> totals(0, 1);
    const unsigned own_warp = tile.thread_rank() / 32;
    value = scan_lanes(warp, value, combine);
    const Value running = scan_lanes(totals, tile.from_warp(value, totals.thread_rank(), 31), combine);
    const Value before_warp = totals.shfl(running, int(own_warp) - 1);
    if (own_warp > 0) value = combine(before_warp, value);
    const Value previous = warp.shfl_up(value, 1);
    return {value, lane() == 0 ? before_warp : previous};
}

} // namespace __gridstep

namespace cooperative_groups {

template <class Group, class Value, class Operator = plus<Value>>
__GRIDSTEP_DEVICE Value inclusive_scan(const Group& group, Value value, Operator combine = {}) {
    return __gridstep::scan(group, value, combine).own;
}

template <class Group, class Value, class Operator = plus<Value>>
__GRIDSTEP_DEVICE Value exclusive_scan(const Group& group, Value value, Operator combine = {}) {
    const Value previous = __gridstep::scan(group, value, combine).previous;
    return group.thread_rank() == 0 ? Value{} : previous;
}

} // namespace cooperative_groups
