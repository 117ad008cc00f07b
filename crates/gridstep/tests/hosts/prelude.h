/* What the small hosts in the API tests share. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ASSERT(ok) ((ok) ? (void)0 : (fprintf(stderr, "line %d failed: %s\n", __LINE__, #ok), exit(3)))
#define OK(call) ASSERT((call) == CL_SUCCESS)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int error;

static cl_program build(const char *source) {
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(built, 0, NULL, NULL, NULL, NULL));
    return built;
}

static cl_command_queue new_queue(cl_command_queue_properties properties) {
    return clCreateCommandQueue(context, device, properties, NULL);
}

/* A buffer of zeros. */
static cl_mem ints(size_t count) {
    void *zeros = calloc(count, sizeof(int));
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), zeros, NULL);
    free(zeros);
    return buffer;
}

/* Launches a kernel whose one argument is a buffer. */
static cl_event launch(cl_command_queue on, const char *name, cl_mem buffer, size_t items, cl_event after) {
    cl_event done;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, after != NULL, after ? &after : NULL, &done));
    OK(clReleaseKernel(kernel));
    return done;
}

static int int_at(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static void start(void) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(0);
    program = build("kernel void count(global int *data) { data[get_global_id(0)] += 1; }\n"
                    "kernel void evens(global int *data) { data[2 * get_global_id(0)] = 2; }\n"
                    "kernel void odds(global int *data) { data[2 * get_global_id(0) + 1] = 1; }\n"
                    "kernel void await(global int *flag) { while (!atomic_or(flag, 0)) {} }\n"
                    "kernel void signal(global int *flag) { atomic_inc(flag); }\n"
                    "kernel void say(global int *data) { printf(\"said %d\\n\", data[get_global_id(0)]); }\n"
                    "kernel void expose(global ulong *data) { *data = (ulong)data; }\n"
                    "kernel void follow(global ulong *data) { *(global int *)*data = 1; }\n");
}
