// verify: --blockDim=128 --gridDim=6

// data-race: `__syncwarp(); /* read */` -> ``
__global__ void sum_with_warp_tail(const int *in, int *out, int n) {
    extern __shared__ int part[];
    unsigned t = threadIdx.x;
    int sum = 0;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += blockDim.x * gridDim.x) sum += in[i];
    part[t] = sum;
    __syncthreads();
    for (unsigned s = blockDim.x / 2; s >= 32; s >>= 1) {
        if (t < s) part[t] += part[t + s];
        __syncthreads();
    }
    if (t >= 32) return;
    for (int s = 16; s > 0; s >>= 1) {
        int other = part[t + s];
        __syncwarp(); /* read */
        part[t] += other;
        __syncwarp();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

// barrier-divergence: `sum += __shfl` -> `if (lane < d) sum += __shfl`
__global__ void shuffled_sum(const float *in, float *total) {
    __shared__ float sums[4];
    int lane = threadIdx.x % warpSize;
    float sum = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
    if (lane == 0) sums[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, sums[0] + sums[1] + sums[2] + sums[3]);
}

// data-race: `__syncthreads(); /* used */` -> ``
__global__ void attract(const float4 *bodies, float *pull, int n) {
    __shared__ float4 tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int base = 0; base < n; base += blockDim.x) {
        tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < blockDim.x; k++) sum += tile[k].w / (1 + fabsf(tile[k].x - bodies[i].x));
        __syncthreads(); /* used */
    }
    pull[i] = sum;
}
