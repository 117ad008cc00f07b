// One 16-bit type, its pair and their functions. cuda_fp16.h and cuda_bf16.h each include this after defining:
//   __GRIDSTEP_ONE, __GRIDSTEP_TWO          the type and its pair
//   __GRIDSTEP_ONE_RAW, __GRIDSTEP_TWO_RAW  the plain structs of their bits
//   __GRIDSTEP_FORMAT                       the format, from formats.h
//   __GRIDSTEP_NAMED(prefix, suffix)        a function's name, with the type's in the middle
//   __GRIDSTEP_IMPLICIT, __GRIDSTEP_OPERATORS, __GRIDSTEP_PAIR_OPERATORS  unless the program has switched them off

#include "types.h"

#include "conversions.h"

#include "arithmetic.h"

#ifdef __CUDA__
#include "device_functions.h"
#endif

#undef __GRIDSTEP_ONE
#undef __GRIDSTEP_TWO
#undef __GRIDSTEP_ONE_RAW
#undef __GRIDSTEP_TWO_RAW
#undef __GRIDSTEP_FORMAT
#undef __GRIDSTEP_NAMED
#undef __GRIDSTEP_IMPLICIT
#undef __GRIDSTEP_OPERATORS
#undef __GRIDSTEP_PAIR_OPERATORS
