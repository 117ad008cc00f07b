// Fences, and the barriers of a block. `__syncthreads` itself is built into clang.
#pragma once

#include "ids.h"
#include "primitives.h"

__GRIDSTEP_DEVICE void __threadfence_block() { __gridstep_fence(__gridstep::block_scope); }
__GRIDSTEP_DEVICE void __threadfence() { __gridstep_fence(__gridstep::device_scope); }
__GRIDSTEP_DEVICE void __threadfence_system() { __gridstep_fence(__gridstep::system_scope); }

__GRIDSTEP_DEVICE int __syncthreads_count(int predicate) { return __gridstep_block_count(predicate != 0); }
__GRIDSTEP_DEVICE int __syncthreads_or(int predicate) { return __gridstep_block_count(predicate != 0) != 0; }
__GRIDSTEP_DEVICE int __syncthreads_and(int predicate) { return __gridstep_block_count(predicate == 0) == 0; }

// A sleep may be as short as zero, and the engine finds the threads that spin by itself.
__GRIDSTEP_DEVICE void __nanosleep(unsigned) {}
