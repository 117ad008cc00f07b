// How the functions of these headers are marked, and the few tools that they all use.
//
// The front end inlines a function that has no debug info, so a fault inside it is reported at the user's line and gdb
// never steps into it. Such a function must not recurse.
#pragma once

#include <stddef.h>
#include <type_traits>

#ifdef __CUDA__
#define __GRIDSTEP_DEVICE __attribute__((device, nodebug)) inline
#define __GRIDSTEP_HOST __attribute__((host, nodebug)) inline
#define __GRIDSTEP_BOTH __attribute__((host, device, nodebug)) inline
#else
#define __GRIDSTEP_HOST inline
#define __GRIDSTEP_BOTH inline
#endif

// Makes a function a template, so that a program's own definition of it wins and is no redefinition. Programs bring
// their own for old GPUs, under a test of __CUDA_ARCH__ that also holds in the host pass.
#define __GRIDSTEP_REPLACEABLE template <class = void>

namespace __gridstep {

template <bool Condition, class Result = void> using only_if = typename std::enable_if<Condition, Result>::type;

template <class To, class From> __GRIDSTEP_BOTH To bit_cast(From from) {
#ifdef __clang__
    return __builtin_bit_cast(To, from);
#else
    To to;
    __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
#endif
}

} // namespace __gridstep
