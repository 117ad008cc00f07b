/* Linked with `-Wl,--wrap=clCreateProgramWithSource`, this has a host use the module that $SPIRV names, if any. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

cl_program __real_clCreateProgramWithSource(cl_context, cl_uint, const char **, const size_t *, cl_int *);

cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                            cl_int *error) {
    static char module[1 << 22];
    if (!getenv("SPIRV")) return __real_clCreateProgramWithSource(context, count, strings, lengths, error);
    FILE *file = fopen(getenv("SPIRV"), "rb");
    size_t length = fread(module, 1, sizeof module, file);
    fclose(file);
    return clCreateProgramWithIL(context, module, length, error);
}
