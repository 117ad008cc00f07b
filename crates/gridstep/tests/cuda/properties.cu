// The device's properties, a kernel's attributes, occupancy and dynamic shared memory.
#include "check.h"

extern __shared__ int dynamic_words[];

__global__ void __launch_bounds__(256) reverse(int count) {
    __shared__ int fixed[256];
    extern __shared__ unsigned char dynamic_bytes[];
    CHECK(static_cast<void*>(dynamic_bytes) == dynamic_words);
    fixed[threadIdx.x] = blockIdx.x;
    for (int index = threadIdx.x; index < count; index += blockDim.x) dynamic_words[index] = index;
    __syncthreads();
    CHECK(dynamic_words[count - 1 - threadIdx.x] == count - 1 - int(threadIdx.x));
    CHECK(fixed[blockDim.x - 1 - threadIdx.x] == int(blockIdx.x));
}

static int attribute(cudaDeviceAttr which) {
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static int resident_blocks(int threads, size_t shared_bytes) {
    int blocks = -1;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, threads, shared_bytes));
    return blocks;
}

int main() {
    int count = 0, current = -1, version = 0;
    OK(cudaGetDeviceCount(&count));
    OK(cudaSetDevice(0));
    OK(cudaGetDevice(&current));
    OK(cudaRuntimeGetVersion(&version));
    CHECK(count >= 1 && current == 0 && version == CUDART_VERSION);

    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    CHECK(device.name[0] && device.major >= 7 && device.warpSize == 32 && device.maxThreadsPerBlock == 1024);
    CHECK(device.maxThreadsDim[2] == 64 && device.maxGridSize[0] == 0x7fffffff && device.maxGridSize[1] == 65535);
    CHECK(device.sharedMemPerBlock == 48 * 1024 && device.totalConstMem == 64 * 1024);
    CHECK(device.unifiedAddressing && device.managedMemory && device.cooperativeLaunch && device.canMapHostMemory);
    CHECK(attribute(cudaDevAttrMultiProcessorCount) == device.multiProcessorCount);
    CHECK(attribute(cudaDevAttrComputeCapabilityMinor) == device.minor);
    CHECK(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) == int(device.sharedMemPerBlockOptin));

    size_t heap = 0;
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
    CHECK(heap == 16 << 20);

    cudaFuncAttributes kernel;
    OK(cudaFuncGetAttributes(&kernel, reverse));
    CHECK(kernel.sharedSizeBytes == 1024 && kernel.maxThreadsPerBlock == 256 && kernel.numRegs > 0);

    CHECK(resident_blocks(256, 0) >= 1 && resident_blocks(256, 0) * 256 <= device.maxThreadsPerMultiProcessor);
    CHECK(resident_blocks(32, 40000) >= 1 && resident_blocks(32, 40000) * 40000u <= device.sharedMemPerMultiprocessor);
    int grid = 0, block = 0;
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse));
    CHECK(block % 32 == 0 && block <= 256 && grid == resident_blocks(block, 0) * device.multiProcessorCount);

    reverse<<<3, 64, 400>>>(100);
    OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    reverse<<<2, 256, 60000>>>(15000);
    return finish();
}
