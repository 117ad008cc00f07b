// Streams, the default stream's rules, events, callbacks and captured graphs.
#include "check.h"
#include <nvtx3/nvToolsExtCudaRt.h>

// The digits of the result tell the order of the launches.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

static void default_stream_orders_blocking_streams() {
    DeviceArray<int> number(1);
    cudaStream_t first, second;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));
    append<<<1, 1, 0, first>>>(number.data, 1);
    append<<<1, 1>>>(number.data, 2);
    append<<<1, 1, 0, second>>>(number.data, 3);
    append<<<1, 1, 0, cudaStreamLegacy>>>(number.data, 4);
    append<<<1, 1, 0, cudaStreamPerThread>>>(number.data, 5);
    CHECK(number.read()[0] == 12345);
    OK(cudaStreamQuery(first));
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(second));
}

static void events_order_other_streams() {
    DeviceArray<int> number(1);
    cudaStream_t first, second;
    cudaEvent_t start, handed_over, stop;
    int least, greatest, priority;
    unsigned flags;
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, greatest));
    OK(cudaStreamGetFlags(first, &flags));
    OK(cudaStreamGetPriority(second, &priority));
    CHECK(flags == cudaStreamNonBlocking && priority == greatest && greatest <= least);
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    OK(cudaEventCreateWithFlags(&handed_over, cudaEventDisableTiming));
    OK(cudaEventQuery(stop));

    OK(cudaEventRecord(start, first));
    append<<<1, 1, 0, first>>>(number.data, 1);
    OK(cudaEventRecord(handed_over, first));
    OK(cudaStreamWaitEvent(second, handed_over));
    append<<<1, 1, 0, second>>>(number.data, 2);
    OK(cudaEventRecord(stop, second));
    cudaError_t state;
    while ((state = cudaEventQuery(stop)) == cudaErrorNotReady) {}
    OK(state);
    CHECK(number.read()[0] == 12);

    float milliseconds = -1;
    OK(cudaEventSynchronize(stop));
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds > 0);
    for (cudaEvent_t event : {start, handed_over, stop}) OK(cudaEventDestroy(event));
    for (cudaStream_t stream : {first, second}) OK(cudaStreamDestroy(stream));
}

static void CUDART_CB append_2(void* number) { *static_cast<int*>(number) = *static_cast<int*>(number) * 10 + 2; }

static void CUDART_CB append_4(cudaStream_t, cudaError_t status, void* number) {
    OK(status);
    *static_cast<int*>(number) = *static_cast<int*>(number) * 10 + 4;
}

static void callbacks_take_their_turn() {
    int* number;
    cudaStream_t stream;
    OK(cudaMallocHost(&number, sizeof *number));
    OK(cudaStreamCreate(&stream));
    *number = 0;
    append<<<1, 1, 0, stream>>>(number, 1);
    OK(cudaLaunchHostFunc(stream, append_2, number));
    append<<<1, 1, 0, stream>>>(number, 3);
    OK(cudaStreamAddCallback(stream, append_4, number, 0));
    int digit = 5;
    void* arguments[] = {&number, &digit};
    OK(cudaLaunchKernel(reinterpret_cast<const void*>(append), 1, 1, arguments, 0, stream));
    OK(cudaStreamSynchronize(stream));
    CHECK(*number == 12345);
    OK(cudaStreamDestroy(stream));
    OK(cudaFreeHost(number));
}

static void captured_work_runs_at_each_launch() {
    DeviceArray<int> number(1);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(number.data, 1);
    append<<<1, 1, 0, stream>>>(number.data, 2);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    OK(cudaGraphLaunch(runnable, stream));
    OK(cudaGraphLaunch(runnable, stream));
    CHECK(number.read()[0] == 1212);
    OK(cudaGraphExecDestroy(runnable));
    OK(cudaGraphDestroy(graph));
    OK(cudaStreamDestroy(stream));
}

int main() {
    nvtxNameCudaStreamA(0, "default");
    OK(cudaThreadSetCacheConfig(cudaFuncCachePreferL1));
    default_stream_orders_blocking_streams();
    events_order_other_streams();
    callbacks_take_their_turn();
    captured_work_runs_at_each_launch();
    return finish();
}
