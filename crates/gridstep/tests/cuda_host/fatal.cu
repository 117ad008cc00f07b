// Mistakes that end the program, or its use of the device. The argument chooses one.
#include <cassert>
#include <cstdio>
#include <string>

__global__ void demand(bool holds) { assert(holds); }
__global__ void give_up() { __trap(); }

static void show(cudaError_t error) { puts(cudaGetErrorName(error)); }

int main(int, char** arguments) {
    const std::string mistake = arguments[1];
    int *device, *managed;
    cudaMalloc(&device, 64);
    cudaMallocManaged(&managed, 64);
    cudaFree(managed);
    if (mistake == "device") return device[2];
    if (mistake == "freed") return managed[2];
    for (int round = 0; round < 2; round++) {
        mistake == "assert" ? demand<<<1, 1>>>(false) : give_up<<<1, 1>>>();
        show(cudaGetLastError());
        show(cudaDeviceSynchronize());
        show(cudaGetLastError());
        show(cudaMalloc(&managed, 64));
        if (round == 0) show(cudaDeviceReset());
    }
}
