// Programs include this by name. What it stands for comes with cuda_runtime.h.
#include "cuda_runtime.h"
