// Mistakes in host code, after each of which the program goes on.
#include <cstdio>

constexpr size_t bytes = 32 * sizeof(int);

struct Holder {
    int* data;
};

__managed__ int result;
__constant__ int table[32];
int* device;
cudaStream_t one, other;

__global__ void fill(int* data) { data[threadIdx.x] = 1; }  // expect: host-race
__global__ void fill_freed(int* data) { data[threadIdx.x] = 1; }  // expect: use-after-free
__global__ void fill_held(const Holder* holder) { holder->data[threadIdx.x] = 1; }  // expect: host-race
__global__ void answer() { result = 42; }  // expect: host-race
__global__ void hoard() { new int[threadIdx.x + 1]; }  // expect: leak
__global__ void stage() {
    extern __shared__ int tile[];
    tile[threadIdx.x] = 1;  // expect: out-of-bounds
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void sample(cudaTextureObject_t texture, int* out) {
    *out = tex1Dfetch<int>(texture, 0);  // expect: use-after-free
}

void managed_memory() {
    Holder* holder;
    cudaMallocManaged(&holder, sizeof *holder);
    cudaMallocManaged(&holder->data, bytes);
    int* data = holder->data;
    fill<<<1, 32>>>(data);  // expect: host-race
    printf("%d\n", data[5]);  // expect: host-race
    cudaDeviceSynchronize();
    fill_held<<<1, 32>>>(holder);  // expect: host-race
    data[6] = 2;  // expect: host-race
    cudaDeviceSynchronize();
    answer<<<1, 1>>>();  // expect: host-race
    printf("%d\n", result);  // expect: host-race
    cudaFree(data);
    cudaFree(holder);
}

void streams() {
    int* pinned;
    cudaMallocHost(&pinned, bytes);
    cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, one);  // expect: host-race
    pinned[3] = 1;
    cudaStreamSynchronize(one);
    cudaMemset(device, 0, bytes);  // expect: host-race
    fill<<<1, 32, 0, other>>>(device);  // expect: host-race
    cudaFree(pinned);  // expect: api-misuse
    cudaFreeHost(pinned);
}

void stream_ordered_memory() {
    int* data;
    cudaMallocAsync(&data, bytes, one);
    cudaStreamSynchronize(one);
    fill<<<1, 32, 0, other>>>(data);  // expect: host-race
    cudaFreeAsync(data, one);  // expect: host-race
    fill_freed<<<1, 32, 0, one>>>(data);
    cudaDeviceSynchronize();
}

void texture_outlives_its_memory() {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaMalloc(&resource.res.linear.devPtr, bytes);
    resource.res.linear.desc = cudaCreateChannelDesc<int>();
    resource.res.linear.sizeInBytes = bytes;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    cudaFree(resource.res.linear.devPtr);
    sample<<<1, 1>>>(texture, device);
    cudaDestroyTextureObject(texture);
}

void calls() {
    int on_host[32] = {}, *stale;
    cudaMalloc(&stale, bytes);
    cudaFree(stale);
    cudaMemcpy(on_host, stale, bytes, cudaMemcpyDeviceToHost);  // expect: api-misuse
    cudaMemcpy(on_host, device, bytes, cudaMemcpyHostToDevice);  // expect: api-misuse
    cudaMemcpy(&stale, on_host, 8, cudaMemcpyHostToDevice);  // expect: api-misuse
    cudaMemcpy(table, on_host, bytes, cudaMemcpyHostToDevice);  // expect: api-misuse
    cudaMemcpy(device + 1, device, 8, cudaMemcpyDeviceToDevice);  // expect: api-misuse
    cudaMemcpy(nullptr, device, bytes, cudaMemcpyDeviceToHost);  // expect: api-misuse
    cudaMemset(on_host, 0, bytes);  // expect: api-misuse
    cudaMalloc((void**)device, bytes);  // expect: api-misuse
    cudaMalloc((void**)nullptr, bytes);  // expect: api-misuse
    cudaMemcpyToSymbol("result", on_host, 4);  // expect: api-misuse
    bounded<<<1, 128>>>();  // expect: api-misuse
    cudaLaunchCooperativeKernel((void*)bounded, 100000, 64, nullptr);  // expect: api-misuse
    cudaLaunchKernel((void*)calls, 1, 1, nullptr);  // expect: api-misuse
    cudaStreamDestroy(one);
    bounded<<<1, 1, 0, one>>>();  // expect: api-misuse
    cudaEventRecord(nullptr);  // expect: api-misuse
}

int main() {
    cudaMalloc(&device, bytes);  // expect: leak
    cudaStreamCreate(&one);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    managed_memory();
    streams();
    stream_ordered_memory();
    texture_outlives_its_memory();
    calls();
    stage<<<1, 32, 32>>>();
    hoard<<<1, 4>>>();
    puts("the end");
}
