// The operators of reductions and scans.
#pragma once

#include "../attributes.h"

namespace cooperative_groups {

#define __GRIDSTEP_OPERATOR(name, result) \
    template <class Value> struct name { \
        __GRIDSTEP_DEVICE Value operator()(Value a, Value b) const { return result; } \
    };
__GRIDSTEP_OPERATOR(plus, a + b)
__GRIDSTEP_OPERATOR(less, b < a ? b : a)
__GRIDSTEP_OPERATOR(greater, a < b ? b : a)
__GRIDSTEP_OPERATOR(bit_and, a & b)
__GRIDSTEP_OPERATOR(bit_or, a | b)
__GRIDSTEP_OPERATOR(bit_xor, a ^ b)
#undef __GRIDSTEP_OPERATOR

} // namespace cooperative_groups
