// Votes, shuffles, matches and reductions among the lanes of a warp. The engine checks their masks.
#pragma once

#include "ids.h"
#include "primitives.h"

__GRIDSTEP_DEVICE unsigned __activemask() { return __gridstep_warp_active(); }
__GRIDSTEP_DEVICE void __syncwarp(unsigned mask = __gridstep::all_lanes) { __gridstep_warp_sync(mask); }

__GRIDSTEP_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
    return __gridstep_warp_ballot(mask, predicate != 0);
}
__GRIDSTEP_DEVICE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__GRIDSTEP_DEVICE int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
__GRIDSTEP_DEVICE int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) | __all_sync(mask, !predicate);
}

// The lane that a shuffle reads. A warp is cut into segments of `width` lanes, and a lane whose source would lie beyond
// its own segment reads itself. As on the hardware, only five bits of the operand count.
namespace __gridstep {
__GRIDSTEP_DEVICE int segment_start(int width) { return lane() & (32 - width); }
__GRIDSTEP_DEVICE int segment_last(int width) { return segment_start(width) | (width - 1); }
__GRIDSTEP_DEVICE int lane_at(int index, int width) { return segment_start(width) | (index & (width - 1)); }
__GRIDSTEP_DEVICE int lane_up(unsigned delta, int width) {
    const int own = lane(), source = own - int(delta & 31);
    return source >= segment_start(width) ? source : own;
}
__GRIDSTEP_DEVICE int lane_down(unsigned delta, int width) {
    const int own = lane(), source = own + int(delta & 31);
    return source <= segment_last(width) ? source : own;
}
__GRIDSTEP_DEVICE int lane_xor(int bits, int width) {
    const int own = lane(), source = own ^ (bits & 31);
    return source <= segment_last(width) ? source : own;
}
} // namespace __gridstep

// The forms without a mask date from before Volta, and take the lanes that are active.
#define __GRIDSTEP_SHUFFLE(Type, name, Operand, source) \
    __GRIDSTEP_DEVICE Type name##_sync(unsigned mask, Type value, Operand operand, int width = warpSize) { \
        return __gridstep_warp_shuffle(mask, value, __gridstep::source(operand, width)); \
    } \
    __GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE Type name(Type value, Operand operand, int width = warpSize) { \
        return name##_sync(__activemask(), value, operand, width); \
    }
#define __GRIDSTEP_EXCHANGES(Type) \
    __GRIDSTEP_SHUFFLE(Type, __shfl, int, lane_at) \
    __GRIDSTEP_SHUFFLE(Type, __shfl_up, unsigned, lane_up) \
    __GRIDSTEP_SHUFFLE(Type, __shfl_down, unsigned, lane_down) \
    __GRIDSTEP_SHUFFLE(Type, __shfl_xor, int, lane_xor) \
    __GRIDSTEP_DEVICE unsigned __match_any_sync(unsigned mask, Type value) { \
        return __gridstep_warp_match(mask, value); \
    } \
    __GRIDSTEP_DEVICE unsigned __match_all_sync(unsigned mask, Type value, int* all_match) { \
        const unsigned present = __ballot_sync(mask, 1); \
        const bool same = __gridstep_warp_match(mask, value) == present; \
        *all_match = same; \
        return same ? present : 0; \
    }
__GRIDSTEP_EACH_NUMBER(__GRIDSTEP_EXCHANGES)
#undef __GRIDSTEP_EXCHANGES
#undef __GRIDSTEP_SHUFFLE

__GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE unsigned __ballot(int vote) { return __ballot_sync(__activemask(), vote); }
__GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE int __any(int vote) { return __any_sync(__activemask(), vote); }
__GRIDSTEP_REPLACEABLE __GRIDSTEP_DEVICE int __all(int vote) { return __all_sync(__activemask(), vote); }

#define __GRIDSTEP_REDUCE(Type, operation) \
    __GRIDSTEP_PRIMITIVE Type __gridstep_warp_reduce_##operation(Type, unsigned mask); \
    __GRIDSTEP_DEVICE Type __reduce_##operation##_sync(unsigned mask, Type value) { \
        return __gridstep_warp_reduce_##operation(value, mask); \
    }
__GRIDSTEP_REDUCE(int, add) __GRIDSTEP_REDUCE(int, min) __GRIDSTEP_REDUCE(int, max)
__GRIDSTEP_REDUCE(unsigned, add) __GRIDSTEP_REDUCE(unsigned, min) __GRIDSTEP_REDUCE(unsigned, max)
#undef __GRIDSTEP_REDUCE

// `and`, `or` and `xor` are operators to the preprocessor, so they cannot be pasted.
#define __GRIDSTEP_REDUCE(name, primitive) \
    __GRIDSTEP_PRIMITIVE unsigned primitive(unsigned, unsigned mask); \
    __GRIDSTEP_DEVICE unsigned name(unsigned mask, unsigned value) { return primitive(value, mask); }
__GRIDSTEP_REDUCE(__reduce_and_sync, __gridstep_warp_reduce_and)
__GRIDSTEP_REDUCE(__reduce_or_sync, __gridstep_warp_reduce_or)
__GRIDSTEP_REDUCE(__reduce_xor_sync, __gridstep_warp_reduce_xor)
#undef __GRIDSTEP_REDUCE
