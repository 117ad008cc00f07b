// Programs include this by name.
#include "cuda_pipeline_primitives.h"
