// `new` and `delete` in device code.
#pragma once

// Clang's wrapper of <new> defines them on malloc and free. Without debug info, the user's line is the one blamed.
#pragma push_macro("__device__")
#undef __device__
#define __device__ __attribute__((device, nodebug))
#include <new>
#pragma pop_macro("__device__")
