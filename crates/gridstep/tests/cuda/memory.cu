// Memory of every sort: linear, pitched, pinned, mapped, registered, managed, symbols and stream-ordered.
#include "check.h"

#include <cstdlib>
#include <cstring>
#include <numeric>

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 5;
__device__ int* pointer_to_total = &total;
__managed__ int managed_counter = 7;

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

static cudaMemoryType type_of(const void* address) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, address));
    return attributes.type;
}

static void linear() {
    int values[64], *first, *second;
    std::iota(values, values + 64, 0);
    OK(cudaMalloc(&first, sizeof values));
    OK(cudaMalloc(&second, sizeof values));
    CHECK(size_t(first) % 256 == 0);
    OK(cudaMemcpy(first, values, sizeof values, cudaMemcpyDefault));
    add<<<2, 16>>>(first + 32, 100);
    OK(cudaMemcpy(second, first, sizeof values, cudaMemcpyDeviceToDevice));
    OK(cudaMemset(second + 1, 0xff, sizeof(int)));
    OK(cudaMemcpy(values, second, sizeof values, cudaMemcpyDefault));
    CHECK(values[0] == 0 && values[1] == -1 && values[31] == 31 && values[32] == 132 && values[63] == 163);
    CHECK(type_of(first + 3) == cudaMemoryTypeDevice && type_of(values) == cudaMemoryTypeUnregistered);
    size_t unused, all;
    OK(cudaMemGetInfo(&unused, &all));
    CHECK(unused > 0 && unused < all);
    OK(cudaFree(first));
    OK(cudaFree(second));
    OK(cudaFree(nullptr));
}

__global__ void number(cudaPitchedPtr volume) {
    char* row = static_cast<char*>(volume.ptr) + (threadIdx.z * volume.ysize + threadIdx.y) * volume.pitch;
    reinterpret_cast<int*>(row)[threadIdx.x] += 100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x;
}

static void pitched() {
    int plane[3][5] = {{1000}}, *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, sizeof plane[0], 3));
    CHECK(pitch >= sizeof plane[0]);
    OK(cudaMemcpy2D(rows, pitch, plane, sizeof plane[0], sizeof plane[0], 3, cudaMemcpyHostToDevice));
    number<<<1, dim3(5, 3)>>>(make_cudaPitchedPtr(rows, pitch, 5, 3));
    OK(cudaMemset2D(rows + 4, pitch, 0, sizeof(int), 2));
    OK(cudaMemcpy2D(plane, sizeof plane[0], rows, pitch, sizeof plane[0], 3, cudaMemcpyDeviceToHost));
    CHECK(plane[0][0] == 1000 && plane[1][3] == 13 && plane[1][4] == 0 && plane[2][4] == 24);
    OK(cudaFree(rows));

    cudaPitchedPtr volume;
    const cudaExtent extent = make_cudaExtent(5 * sizeof(int), 3, 4);
    OK(cudaMalloc3D(&volume, extent));
    OK(cudaMemset3D(volume, 0, extent));
    number<<<1, dim3(5, 3, 4)>>>(volume);
    int corner[2][2][2];
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = volume;
    copy.srcPos = make_cudaPos(3 * sizeof(int), 1, 2);
    copy.dstPtr = make_cudaPitchedPtr(corner, sizeof corner[0][0], 2, 2);
    copy.extent = make_cudaExtent(sizeof corner[0][0], 2, 2);
    copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&copy));
    CHECK(corner[0][0][0] == 213 && corner[0][1][0] == 223 && corner[1][1][1] == 324);
    OK(cudaFree(volume.ptr));
}

static void add_in_place(int* on_host) {
    int* on_device;
    std::iota(on_host, on_host + 32, 0);
    CHECK(type_of(on_host) == cudaMemoryTypeHost);
    OK(cudaHostGetDevicePointer(&on_device, on_host, 0));
    add<<<1, 32>>>(on_device, 3);
    OK(cudaDeviceSynchronize());
    CHECK(on_host[0] == 3 && on_host[31] == 34);
}

static void pinned() {
    int* memory;
    OK(cudaMallocHost(&memory, 128));
    add_in_place(memory);
    OK(cudaFreeHost(memory));

    OK(cudaHostAlloc(&memory, 128, cudaHostAllocMapped));
    add_in_place(memory);
    OK(cudaFreeHost(memory));

    memory = static_cast<int*>(aligned_alloc(4096, 4096));
    OK(cudaHostRegister(memory, 4096, cudaHostRegisterMapped));
    add_in_place(memory);
    OK(cudaHostUnregister(memory));
    free(memory);
}

struct Node {
    Node* next;
    int value;
};

__global__ void sum_list(Node* node) {
    for (; node; node = node->next) managed_counter += node->value++;
}

static void managed() {
    Node* list = nullptr;
    for (int value = 1; value <= 3; value++) {
        Node* node;
        OK(cudaMallocManaged(&node, sizeof *node));
        *node = {list, value};
        list = node;
    }
    CHECK(type_of(list) == cudaMemoryTypeManaged && managed_counter == 7);
    managed_counter = 10;
    sum_list<<<1, 1>>>(list);
    OK(cudaDeviceSynchronize());
    CHECK(managed_counter == 16 && list->value == 4);
    while (Node* node = list) {
        list = node->next;
        OK(cudaFree(node));
    }
}

__global__ void weigh() { atomicAdd(pointer_to_total, weights[threadIdx.x]); }

static void symbols() {
    const int heavy[2] = {30, 40};
    int found = 0, *address;
    size_t size;
    OK(cudaMemcpyToSymbol(weights, heavy, sizeof heavy, 2 * sizeof(int)));
    weigh<<<1, 4>>>();
    OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), total));
    add<<<1, 1>>>(address, 100);
    OK(cudaMemcpyFromSymbol(&found, total, sizeof found));
    OK(cudaGetSymbolSize(&size, weights));
    CHECK(found == 178 && size == sizeof weights);
}

static void stream_ordered() {
    cudaStream_t stream;
    int *values, *result;
    OK(cudaStreamCreate(&stream));
    OK(cudaMallocHost(&result, 128));
    OK(cudaMallocAsync(&values, 128, stream));
    OK(cudaMemsetAsync(values, 1, 128, stream));
    add<<<1, 32, 0, stream>>>(values, 1);
    OK(cudaMemcpyAsync(result, values, 128, cudaMemcpyDeviceToHost, stream));
    OK(cudaFreeAsync(values, stream));
    OK(cudaStreamSynchronize(stream));
    CHECK(result[0] == 0x01010102 && result[31] == 0x01010102);
    OK(cudaFreeHost(result));
    OK(cudaStreamDestroy(stream));
}

int main() {
    linear();
    pitched();
    pinned();
    managed();
    symbols();
    stream_ordered();
    return finish();
}
