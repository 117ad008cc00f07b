// Preloaded into any OpenCL program, it adds up the time from each launch until its queue is idle.
// Prints at exit: kernel_s=<seconds>
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static double kernel_seconds;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                              cl_event *event) {
    __typeof__(clEnqueueNDRangeKernel) *enqueue = dlsym(RTLD_NEXT, __func__);
    clFinish(queue);
    double start = now();
    cl_int status = enqueue(queue, kernel, dims, offset, global, local, count, waits, event);
    clFinish(queue);
    kernel_seconds += now() - start;
    return status;
}

__attribute__((destructor)) static void report(void) {
    if (kernel_seconds > 0) fprintf(stderr, "kernel_s=%.6f\n", kernel_seconds);
}
