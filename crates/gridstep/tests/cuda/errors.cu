// The errors that invalid calls return. Alone among these programs it draws findings: `api-misuse`, and no other kind.
#include "check.h"

#include <cstring>

// A failure is also the last error, until that is taken.
#define FAILS(error, ...) \
    CHECK((__VA_ARGS__) == error), CHECK(cudaPeekAtLastError() == error), CHECK(cudaGetLastError() == error), \
        OK(cudaGetLastError())

__device__ int symbol[2];

__global__ void nothing() {}

static cudaError_t launch(dim3 grid, dim3 block, size_t shared_bytes = 0) {
    nothing<<<grid, block, shared_bytes>>>();
    return cudaPeekAtLastError();
}

// CUDA 13 calls an invalid configuration an invalid value.
constexpr cudaError_t bad_shape = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;

int main() {
    CHECK(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
    CHECK(!strcmp(cudaGetErrorString(cudaSuccess), "no error"));
    CHECK(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));

    int *memory, on_host[8] = {};
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&memory, size_t(1) << 50));
    FAILS(cudaErrorInvalidDevice, cudaSetDevice(99));
    OK(cudaMalloc(&memory, 16));
    FAILS(cudaErrorInvalidValue, cudaFree(memory + 1));
    FAILS(cudaErrorInvalidValue, cudaFree(on_host));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(memory, on_host, sizeof on_host, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemset(memory, 0, 32));
    FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(memory, on_host, 4, cudaMemcpyKind(7)));
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(memory, 4, on_host, 8, 8, 2, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(symbol, on_host, sizeof on_host));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(on_host, on_host, 4));
    FAILS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(on_host));
    OK(cudaFree(memory));
    FAILS(cudaErrorInvalidValue, cudaFree(memory));

    FAILS(bad_shape, launch(1, 2048));
    FAILS(bad_shape, launch(0, 1));
    FAILS(bad_shape, launch(dim3(1, 70000), 1));
    FAILS(cudaErrorInvalidValue, launch(1, 1, 49 * 1024));
    OK(launch(1, 1024, 48 * 1024));

    cudaEvent_t unrecorded;
    float milliseconds;
    OK(cudaEventCreate(&unrecorded));
    FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, unrecorded, unrecorded));
    OK(cudaEventDestroy(unrecorded));
    return finish();
}
