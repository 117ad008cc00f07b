// A sum whose result depends on the schedule: the loop lacks a barrier.
//     gridstep cc sum.cu -o sum && gridstep run ./sum
#include <cstdio>

constexpr int COUNT = 256;

__global__ void sum(const int *values, int *total)
{
    __shared__ int partial[COUNT];
    int t = threadIdx.x;
    partial[t] = values[t];
    __syncthreads();
    for (int half = COUNT / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
    }
    if (t == 0)
        *total = partial[0];
}

int main()
{
    int *values, *total;
    cudaMallocManaged(&values, COUNT * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    for (int i = 0; i < COUNT; i++)
        values[i] = 1;
    sum<<<1, COUNT>>>(values, total);
    cudaDeviceSynchronize();
    printf("total = %d\n", *total);
    cudaFree(values);
    cudaFree(total);
}
