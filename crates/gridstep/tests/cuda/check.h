// What the self-checking programs share. Each prints only its failures, and passes on a real GPU too.
#pragma once

#include <cmath>
#include <cstdio>
#include <vector>

static int host_failures;
static __device__ int device_failures;

static __host__ __device__ void check(bool holds, const char* condition, int line) {
    if (holds) return;
#ifdef __CUDA_ARCH__
    if (atomicAdd(&device_failures, 1) < 40) printf("line %d, thread %d: %s\n", line, threadIdx.x, condition);
#else
    if (host_failures++ < 40) printf("line %d: %s\n", line, condition);
#endif
}

#define CHECK(...) check(bool(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define OK(...) check((__VA_ARGS__) == cudaSuccess, #__VA_ARGS__, __LINE__)

// Within a relative tolerance, or the same infinity, or both NaN.
inline __host__ __device__ bool near(double found, double expected, double tolerance) {
    return found == expected || (found != found && expected != expected) ||
           (isfinite(expected) && fabs(found - expected) <= tolerance * fabs(expected));
}

template <class Element> struct DeviceArray {
    Element* data;
    size_t count;

    explicit DeviceArray(const std::vector<Element>& values) : count(values.size()) {
        OK(cudaMalloc(&data, count * sizeof(Element)));
        OK(cudaMemcpy(data, values.data(), count * sizeof(Element), cudaMemcpyHostToDevice));
    }
    explicit DeviceArray(size_t zeros) : DeviceArray(std::vector<Element>(zeros)) {}
    DeviceArray(const DeviceArray&) = delete;
    ~DeviceArray() { OK(cudaFree(data)); }

    std::vector<Element> read() const {
        std::vector<Element> values(count);
        OK(cudaMemcpy(values.data(), data, count * sizeof(Element), cudaMemcpyDeviceToHost));
        return values;
    }
};

// The program's exit status.
static int finish() {
    int failures = 1;
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpyFromSymbol(&failures, device_failures, sizeof failures));
    return failures + host_failures != 0;
}
