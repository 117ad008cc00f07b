// The kernels of kernels.cl, as CUDA's users write them.
#include <map>
#include <string>

__global__ void saxpy(const float *x, float *y, float a, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

constexpr int TILE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0.0f;
    for (int base = 0; base < n; base += TILE) {
        tile_a[y][x] = a[row * n + base + x];
        tile_b[y][x] = b[(base + y) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void reduce(const unsigned *in, unsigned *sums) {
    extern __shared__ unsigned scratch[];
    unsigned lid = threadIdx.x;
    scratch[lid] = in[blockIdx.x * blockDim.x + lid];
    __syncthreads();
    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
        __syncthreads();
    }
    if (lid == 0)
        sums[blockIdx.x] = scratch[0];
}

__device__ float texel(const float *image, int n, int x, int y) {
    return image[min(max(y, 0), n - 1) * n + min(max(x, 0), n - 1)];
}

__global__ void blur(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0.0f;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += texel(in, n, x + dx, y + dy);
    out[y * n + x] = sum / 9.0f;
}

__global__ void histogram(const unsigned *in, unsigned *bins) {
    __shared__ unsigned partial[256];
    unsigned lid = threadIdx.x, id = blockIdx.x * blockDim.x + lid;
    partial[lid] = 0;
    __syncthreads();
    for (unsigned k = 0; k < 4; k++)
        atomicAdd(&partial[in[id + k * gridDim.x * blockDim.x] & 255], 1);
    __syncthreads();
    atomicAdd(&bins[lid], partial[lid]);
}

__global__ void collatz(unsigned *steps) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x, count = 0;
    unsigned long value = id + 1;
    while (value != 1) {
        if (value & 1)
            value = 3 * value + 1;
        else
            value /= 2;
        count++;
    }
    steps[id] = count;
}

__global__ void nbody(const float4 *bodies, float4 *forces, int n) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[id];
    float3 force = make_float3(0, 0, 0);
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = make_float3(other.x - self.x, other.y - self.y, other.z - self.z);
        float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        force = make_float3(force.x + d.x * pull, force.y + d.y * pull, force.z + d.z * pull);
    }
    forces[id] = make_float4(force.x, force.y, force.z, 0.0f);
}

__global__ void spmv(const unsigned *row_start, const unsigned *column, const float *value, const float *x, float *y) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f;
    for (unsigned k = row_start[row]; k < row_start[row + 1]; k++)
        sum += value[k] * x[column[k]];
    y[row] = sum;
}

struct Entry {
    unsigned key;
    float weight;
};

__device__ void order(Entry *a, Entry *b) {
    if (a->key > b->key) {
        Entry held = *a;
        *a = *b;
        *b = held;
    }
}

__global__ void median(const unsigned *in, unsigned *out) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    Entry window[9];
    for (int k = 0; k < 9; k++)
        window[k] = Entry{in[id + k], (float)k};
    for (int pass = 8; pass >= 4; pass--)
        for (int k = 0; k < pass; k++)
            order(&window[k], &window[k + 1]);
    out[id] = window[4].key;
}

#define NAMED(kernel) {#kernel, (const void *)kernel}

extern "C" const void *kernel_named(const char *name) {
    std::map<std::string, const void *> kernels = {NAMED(saxpy),   NAMED(matmul), NAMED(reduce),
                                                   NAMED(blur),    NAMED(histogram), NAMED(collatz),
                                                   NAMED(nbody),   NAMED(spmv),   NAMED(median)};
    return kernels.at(name);
}
