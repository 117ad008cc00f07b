// Runs one workload of kernels.cu and checks its result.
// Usage: cubench WORKLOAD SCALE
// Prints: build_s=<seconds> kernel_s=<seconds>
#include "workloads.h"
#include <cuda_runtime.h>

#define CUDA(call) REQUIRE((call) == cudaSuccess)

const void *kernel_named(const char *name);

static const void *kernel;
static uint64_t values[8];
static void *buffers[8];
static size_t shared_bytes;
static double kernel_seconds;

static void value_arg(int index, size_t size, void *value) { memcpy(&values[index], value, size); }
static void local_arg(int index, size_t size) { (void)index, shared_bytes = size; }

static void *buffer_arg(int index, size_t words, void *data) {
    CUDA(cudaMalloc(&buffers[index], words * 4));
    if (data) CUDA(cudaMemcpy(buffers[index], data, words * 4, cudaMemcpyHostToDevice));
    ARG(index, buffers[index]);
    return buffers[index];
}

static void *download(void *buffer, size_t words) {
    void *data = malloc(words * 4);
    CUDA(cudaMemcpy(data, buffer, words * 4, cudaMemcpyDeviceToHost));
    return data;
}

static void launch(int dims, size_t side, size_t group_side) {
    dim3 grid = {side / group_side, dims > 1 ? side / group_side : 1, 1};
    dim3 block = {group_side, dims > 1 ? group_side : 1, 1};
    void *arguments[8];
    for (int index = 0; index < 8; index++) arguments[index] = &values[index];
    CUDA(cudaDeviceSynchronize());
    double start = now();
    CUDA(cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, 0));
    CUDA(cudaDeviceSynchronize());
    kernel_seconds += now() - start;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    const struct Workload *workload = workload_named(argv[1]);
    kernel = kernel_named(workload->kernel);

    // This loads the device's code, as building an OpenCL program does.
    struct cudaFuncAttributes attributes;
    double start = now();
    CUDA(cudaFuncGetAttributes(&attributes, kernel));
    double build_seconds = now() - start;

    workload->run(atof(argv[2]));
    printf("build_s=%.6f kernel_s=%.6f\n", build_seconds, kernel_seconds);
    for (int index = 0; index < 8; index++) CUDA(cudaFree(buffers[index]));
}
