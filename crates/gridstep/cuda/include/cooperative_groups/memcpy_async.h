// Copies that a group makes together. Each thread copies its share at once, and the wait is the group's barrier, so
// reading another thread's share before the wait is a race.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group, class Element, class Size>
__GRIDSTEP_DEVICE void memcpy_async(const Group& group, Element* to, const Element* from, const Size& size) {
    constexpr size_t piece = alignof(typename std::conditional<std::is_void<Element>::value, char, Element>::type);
    const size_t bytes = size_t(size), pieces = bytes / piece, rank = group.thread_rank(), threads = group.size();
    char* target = reinterpret_cast<char*>(to);
    const char* source = reinterpret_cast<const char*>(from);
    for (size_t index = rank; index < pieces; index += threads) {
        __builtin_memcpy(target + index * piece, source + index * piece, piece);
    }
    for (size_t index = pieces * piece + rank; index < bytes; index += threads) target[index] = source[index];
}

// These sizes count elements.
template <class Group, class Element, class ToCount, class FromCount>
__GRIDSTEP_DEVICE void memcpy_async(const Group& group, Element* to, const ToCount& to_count, const Element* from,
                                    const FromCount& from_count) {
    cooperative_groups::memcpy_async(group, to, from, min(size_t(to_count), size_t(from_count)) * sizeof(Element));
}

template <class Group> __GRIDSTEP_DEVICE void wait(const Group& group) { group.sync(); }
template <unsigned Stages, class Group> __GRIDSTEP_DEVICE void wait_prior(const Group& group) { group.sync(); }

} // namespace cooperative_groups
