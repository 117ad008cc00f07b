// Host code that is correct only by the finer rules of CUDA. It draws no finding.
#include "../cuda/check.h"

#include <atomic>
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <fcntl.h>
#include <nvToolsExt.h>
#include <thread>
#include <unistd.h>

constexpr int count = 1024;
constexpr size_t bytes = count * sizeof(int);

__managed__ int left[count], right[count], total = 7;
__device__ int counter = 5;

__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }
__global__ void add(int* to, const int* from) { to[threadIdx.x] += from[threadIdx.x]; }
__global__ void sum(const int* begin, const int* end) { atomicAdd(&total, begin[threadIdx.x] + end[-1]); }
__global__ void fill_from_one(int* data) { data[threadIdx.x + 1] = 6; }
__global__ void bump() { counter++; }
__global__ void fill_through(int* const* table) { table[0][threadIdx.x] = 4; }
__global__ void await(volatile int* flags) {
    while (!flags[0]) {}
    flags[1] = 1;
}

static int first_of(const int* data) {
    int value = -1;
    OK(cudaMemcpy(&value, data, sizeof value, cudaMemcpyDefault));
    return value;
}

static void managed_variables() {
    CHECK(total == 7);
    fill<<<1, count>>>(left, 1);
    fill<<<1, count>>>(right, 2);
    add<<<1, count>>>(left, right);
    sum<<<1, 2>>>(left, left + 8);
    OK(cudaDeviceSynchronize());
    CHECK(left[count - 1] == 3 && right[0] == 2 && total == 19);

    // One of them starts where the other ends.
    DeviceArray<int*> table(std::vector<int*>{left, right});
    for (int index : {0, 1}) fill_through<<<1, count>>>(table.data + index);
    add<<<1, count>>>(right, left);
    OK(cudaDeviceSynchronize());
    CHECK(left[0] == 4 && right[0] == 8);
}

static void managed_memory_in_use() {
    int *data, **table;
    OK(cudaMallocManaged(&data, 4 * bytes));
    OK(cudaMalloc(&table, sizeof data));
    fill<<<1, 32>>>(data, 3);
    data[32] = data[3 * count] = 9;
    OK(cudaDeviceSynchronize());
    CHECK(data[31] == 3 && data[32] == 9);

    OK(cudaMemcpy(table, &data, sizeof data, cudaMemcpyHostToDevice));
    fill_through<<<1, 32>>>(table);
    OK(cudaStreamSynchronize(0));
    int zeros = open("/dev/zero", O_RDONLY);
    CHECK(data[0] == 4 && read(zeros, data, 4 * bytes) == 4 * bytes && data[0] == 0);
    close(zeros);
    OK(cudaFree(table));
    OK(cudaFree(data));
}

static void signal_a_running_kernel(int* flags) {
    volatile int* seen = flags;
    seen[0] = seen[1] = 0;
    await<<<1, 1>>>(flags);
    usleep(20000);
    seen[0] = 1;
    OK(cudaDeviceSynchronize());
    CHECK(seen[1] == 1);
}

static void signals() {
    int *managed, *pinned;
    OK(cudaMallocManaged(&managed, 8));
    OK(cudaMallocHost(&pinned, 8));
    signal_a_running_kernel(managed);
    signal_a_running_kernel(pinned);
    OK(cudaFree(managed));
    OK(cudaFreeHost(pinned));
}

static void pageable_memory_is_staged(cudaStream_t stream, int* data) {
    int value = 1, back = 0;
    OK(cudaMemcpyAsync(data, &value, sizeof value, cudaMemcpyHostToDevice, stream));
    value = 2;
    OK(cudaMemcpyAsync(&back, data, sizeof back, cudaMemcpyDeviceToHost, stream));
    CHECK(back == 1);
}

static void host_functions(cudaStream_t stream) {
    static std::atomic<bool> may_go_on;
    int* data;
    OK(cudaMallocManaged(&data, bytes));
    fill<<<1, 2, 0, stream>>>(data, 2);
    OK(cudaLaunchHostFunc(stream, [](void* data) { while (!may_go_on) {} ((int*)data)[1] += *(int*)data; }, data));
    add<<<1, 1, 0, stream>>>(data, data + 1);
    CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
    OK(cudaGetLastError());
    may_go_on = true;
    OK(cudaStreamSynchronize(stream));
    CHECK(data[0] == 6);
    OK(cudaFree(data));
}

// Each one makes the driver start or end a thread, which must lose no command.
static void many_host_functions(cudaStream_t stream, int* data) {
    int calls = 0;
    for (int round = 0; round < 2000; round++) {
        OK(cudaLaunchHostFunc(stream, [](void* calls) { ++*(int*)calls; }, &calls));
        OK(cudaMemsetAsync(data, 0, bytes, stream));
        OK(cudaMemsetAsync(data, 1, bytes, stream));
        OK(cudaStreamSynchronize(stream));
    }
    CHECK(calls == 2000);
}

static void stream_ordered_memory(cudaStream_t stream) {
    int *data, **table;
    OK(cudaMallocAsync(&data, bytes, stream));
    OK(cudaMallocAsync(&table, sizeof data, stream));
    OK(cudaMemcpyAsync(table, &data, sizeof data, cudaMemcpyHostToDevice, stream));
    OK(cudaLaunchHostFunc(stream, [](void*) { usleep(20000); }, nullptr));
    fill_through<<<1, 32, 0, stream>>>(table);
    OK(cudaFreeAsync(data, stream));
    OK(cudaFreeAsync(table, stream));
    OK(cudaStreamSynchronize(stream));
}

static void graphs(cudaStream_t stream, int* data) {
    cudaStream_t side;
    cudaEvent_t forked, joined;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&forked));
    OK(cudaEventCreate(&joined));
    OK(cudaMemset(data, 0, bytes));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(forked, stream));
    OK(cudaStreamWaitEvent(side, forked));
    fill<<<1, 32, 0, side>>>(data + 32, 5);
    OK(cudaEventRecord(joined, side));
    OK(cudaStreamWaitEvent(stream, joined));
    add<<<1, 32, 0, stream>>>(data, data + 32);
    OK(cudaStreamEndCapture(stream, &graph));
    CHECK(first_of(data) == 0);
    OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (int round = 0; round < 3; round++) OK(cudaGraphLaunch(executable, stream));
    CHECK(first_of(data) == 15);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
}

static void threads() {
    std::vector<std::thread> all;
    for (int index = 0; index < 4; index++) {
        all.emplace_back([index] {
            DeviceArray<int> own(32);
            fill<<<1, 32, 0, cudaStreamPerThread>>>(own.data, index);
            CHECK(own.read()[31] == index);
        });
    }
    for (auto& thread : all) thread.join();
}

int main() {
    nvtxRangePush("all");
    OK(cudaProfilerStart());
    int devices = 0, *data;
    CHECK(cuInit(0) == CUDA_SUCCESS && cuDeviceGetCount(&devices) == CUDA_SUCCESS && devices == 1);
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaMalloc(&data, bytes));
    managed_variables();
    managed_memory_in_use();
    signals();
    pageable_memory_is_staged(stream, data);
    host_functions(stream);
    many_host_functions(stream, data);
    stream_ordered_memory(stream);
    graphs(stream, data);
    threads();
    fill_from_one<<<1, count>>>(data - 1);
    CHECK(first_of(data) == 6);

    // A reset frees everything, and gives variables their first values.
    int value = 0;
    bump<<<1, 1>>>();
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    CHECK(value == 5 && total == 7 && left[0] == 0);
    return finish();
}
