#include <cstdio>
#include <vector>

template <typename T> __device__ T doubled(T value) {
    return value + value;
}

__global__ void scale(float *data, int count) {
    __shared__ float tile[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = doubled(data[i]);
    __syncthreads();
    data[i + 1 == count ? count : i] = tile[threadIdx.x];
}

int main() {
    std::vector<float> values(256);
    for (int i = 0; i < 256; i++) values[i] = i;
    float *data;
    cudaMalloc(&data, 256 * sizeof(float));
    cudaMemcpy(data, values.data(), 256 * sizeof(float), cudaMemcpyHostToDevice);
    scale<<<4, 64>>>(data, 256);
    cudaMemcpy(values.data(), data, 256 * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", values[70]);
    return cudaFree(data);
}
