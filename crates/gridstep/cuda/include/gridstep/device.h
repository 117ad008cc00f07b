// Everything that device code can use without including a header.
#pragma once
#pragma clang system_header

// These come before the standard library. Clang takes an unmarked constexpr function, such as std::sqrt(float), for
// both sides unless it has already seen a device overload, and <cstdlib> copies into std only the overloads before it.
#include "libc.h"
#include "math.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

#include "annotations.h"
#include "atomics.h"
#include "bessel.h"
#include "casts.h"
#include "complex_arithmetic.h"
#include "directed_rounding.h"
#include "fast_math.h"
#include "ids.h"
#include "integer.h"
#include "math_extras.h"
#include "memory_access.h"
#include "min_max.h"
#include "new.h"
#include "nvcc.h"
#include "simd.h"
#include "surfaces.h"
#include "synchronization.h"
#include "textures.h"
#include "warp.h"
