/* Programs include this beside curand_kernel.h. cuRAND's host API is a prebuilt library, so none of it is declared. */
#include "cuda_runtime.h"
