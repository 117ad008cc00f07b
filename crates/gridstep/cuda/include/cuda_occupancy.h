/* Thrust includes this and uses nothing of it. Occupancy is asked of the runtime. */
#include "cuda_runtime.h"
