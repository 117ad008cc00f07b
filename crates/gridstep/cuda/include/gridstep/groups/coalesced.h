// A group of any lanes of one warp, ranked in the order of their lanes.
#pragma once

#include "thread_group.h"

namespace __gridstep {

// A group's place among those that its parent was partitioned into.
class partition_place {
    unsigned rank, count;

public:
    __GRIDSTEP_DEVICE partition_place(unsigned own_rank, unsigned groups) : rank(own_rank), count(groups) {}
    __GRIDSTEP_DEVICE unsigned meta_group_rank() const { return rank; }
    __GRIDSTEP_DEVICE unsigned meta_group_size() const { return count; }
};

} // namespace __gridstep

namespace cooperative_groups {

class coalesced_group : public thread_group, public __gridstep::partition_place {
    // Turns a bit for each lane into a bit for each rank.
    __GRIDSTEP_DEVICE unsigned by_rank(unsigned lanes) const {
        unsigned ranks = 0;
        for (unsigned rest = __members, rank = 0; rest != 0; rest &= rest - 1, rank++) {
            ranks |= unsigned((lanes & rest & -rest) != 0) << rank;
        }
        return ranks;
    }

public:
    __GRIDSTEP_DEVICE explicit coalesced_group(unsigned mask, unsigned own_rank = 0, unsigned groups = 1)
        : thread_group(__sort::lanes, mask), partition_place(own_rank, groups) {}

    __GRIDSTEP_DEVICE void sync() const { __syncwarp(__members); }
    __GRIDSTEP_DEVICE unsigned thread_rank() const { return __gridstep::rank_in_mask(__members); }
    __GRIDSTEP_DEVICE unsigned num_threads() const { return __popc(__members); }
    __GRIDSTEP_DEVICE unsigned size() const { return num_threads(); }

    template <class Value> __GRIDSTEP_DEVICE Value shfl(Value value, unsigned rank) const {
        return __gridstep::shuffled(__members, value, __fns(__members, 0, rank % size() + 1));
    }
    template <class Value> __GRIDSTEP_DEVICE Value shfl_up(Value value, unsigned delta) const {
        const unsigned own = thread_rank();
        return shfl(value, delta <= own ? own - delta : own);
    }
    template <class Value> __GRIDSTEP_DEVICE Value shfl_down(Value value, unsigned delta) const {
        const unsigned own = thread_rank();
        return shfl(value, delta < size() - own ? own + delta : own);
    }

    __GRIDSTEP_DEVICE int any(int predicate) const { return __any_sync(__members, predicate); }
    __GRIDSTEP_DEVICE int all(int predicate) const { return __all_sync(__members, predicate); }
    __GRIDSTEP_DEVICE unsigned ballot(int predicate) const { return by_rank(__ballot_sync(__members, predicate)); }
    template <class Value> __GRIDSTEP_DEVICE unsigned match_any(Value value) const {
        return by_rank(__match_any_sync(__members, value));
    }
    template <class Value> __GRIDSTEP_DEVICE unsigned match_all(Value value, int& all_match) const {
        return by_rank(__match_all_sync(__members, value, &all_match));
    }
};

__GRIDSTEP_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

} // namespace cooperative_groups
