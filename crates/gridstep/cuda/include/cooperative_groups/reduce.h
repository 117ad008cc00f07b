// Reductions over a tile or a coalesced group. Every thread gets the result.
#pragma once

#include "scan.h"

namespace __gridstep {

template <class Value, class Operator>
__GRIDSTEP_DEVICE Value reduced(const cg::coalesced_group& group, Value value, Operator& combine) {
    return group.shfl(scan_lanes(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Value, class Operator>
__GRIDSTEP_DEVICE only_if<Size <= 32, Value> reduced(const cg::thread_block_tile<Size>& tile, Value value,
                                                     Operator& combine) {
    for (unsigned bit = Size / 2; bit > 0; bit /= 2) value = combine(value, tile.shfl_xor(value, bit));
    return value;
}

template <unsigned Size, class Value, class Operator>
__GRIDSTEP_DEVICE only_if<(Size > 32), Value> reduced(const cg::thread_block_tile<Size>& tile, Value value,
                                                      Operator& combine) {
    const cg::thread_block_tile<Size / 32> totals(0, 1);
    value = reduced(cg::thread_block_tile<32>(0, 1), value, combine);
    return reduced(totals, tile.from_warp(value, totals.thread_rank(), 0), combine);
}

#define __GRIDSTEP_UPDATE(Operator, fetch) \
    template <class Atomic, class Value, class Operand> \
    __GRIDSTEP_DEVICE void update(Atomic& total, Value value, cg::Operator<Operand>) { total.fetch(value); }
__GRIDSTEP_UPDATE(plus, fetch_add) __GRIDSTEP_UPDATE(less, fetch_min) __GRIDSTEP_UPDATE(greater, fetch_max)
__GRIDSTEP_UPDATE(bit_and, fetch_and) __GRIDSTEP_UPDATE(bit_or, fetch_or) __GRIDSTEP_UPDATE(bit_xor, fetch_xor)
#undef __GRIDSTEP_UPDATE

template <class Atomic, class Value, class Operator>
__GRIDSTEP_DEVICE void update(Atomic& total, Value value, Operator combine) {
    auto seen = total.load();
    while (!total.compare_exchange_weak(seen, combine(seen, value))) {}
}

template <class Atomic, class Value> __GRIDSTEP_DEVICE void store(Atomic& result, Value value) { result.store(value); }
template <class Result, class Value> __GRIDSTEP_DEVICE void store(Result* result, Value value) { *result = value; }

} // namespace __gridstep

namespace cooperative_groups {

template <class Group, class Value, class Operator>
__GRIDSTEP_DEVICE Value reduce(const Group& group, Value value, Operator combine) {
    return __gridstep::reduced(group, value, combine);
}

// `total` is a cuda::atomic or a cuda::atomic_ref.
template <class Group, class Atomic, class Value, class Operator>
__GRIDSTEP_DEVICE void reduce_update_async(const Group& group, Atomic&& total, Value value, Operator combine) {
    value = reduce(group, value, combine);
    if (group.thread_rank() == 0) __gridstep::update(total, value, combine);
}

// `result` is one of those, or a pointer.
template <class Group, class Result, class Value, class Operator>
__GRIDSTEP_DEVICE void reduce_store_async(const Group& group, Result&& result, Value value, Operator combine) {
    value = reduce(group, value, combine);
    if (group.thread_rank() == 0) __gridstep::store(result, value);
}

} // namespace cooperative_groups
