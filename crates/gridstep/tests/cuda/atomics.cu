// Atomics with their scopes, fences, and threads of one warp that wait for each other.
#include "check.h"

struct Totals {
    int sum, difference, least, greatest, exchanged, of_exchanges;
    unsigned up, down, anded, ored, xored, on_system;
    unsigned long long wide;
    long long wide_least;
    float single;
    double twice;
    unsigned short narrow;
};

__global__ void accumulate(Totals* totals) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&totals->sum, index);
    atomicSub(&totals->difference, 2);
    atomicMin(&totals->least, 5 - index);
    atomicMax(&totals->greatest, index);
    atomicAdd(&totals->of_exchanges, atomicExch(&totals->exchanged, index));
    atomicInc(&totals->up, 9);
    atomicDec(&totals->down, 9);
    atomicAnd(&totals->anded, ~(1u << index % 8));
    atomicOr(&totals->ored, 1u << index % 12);
    atomicXor(&totals->xored, index + 1);
    atomicAdd_system(&totals->on_system, 1);
    atomicAdd(&totals->wide, 1ull << 33);
    atomicMin(&totals->wide_least, -(1ll << 33) * index);
    atomicAdd(&totals->single, 0.5f);
    atomicAdd(&totals->twice, 0.25);
    unsigned short seen = 0, expected;
    do {
        expected = seen;
        seen = atomicCAS(&totals->narrow, expected, static_cast<unsigned short>(expected + 3));
    } while (seen != expected);
}

__global__ void within_blocks(int* per_block) {
    __shared__ unsigned histogram[4];
    if (threadIdx.x < 4) histogram[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd_block(&histogram[threadIdx.x % 4], 1);
    atomicMax_block(&per_block[blockIdx.x], int(threadIdx.x));
    CHECK(__syncthreads_count(threadIdx.x % 4 == 0) == 16);
    CHECK(histogram[threadIdx.x % 4] == 16 && per_block[blockIdx.x] == 63);
    CHECK(__syncthreads_or(threadIdx.x == 40) && !__syncthreads_and(threadIdx.x != 40) && __syncthreads_and(2));
}

// Each loop starts from a plain read, as in the programming guide.
__global__ void swap_loops(float* extremes) {
    int old = *reinterpret_cast<int*>(extremes), assumed;
    do {
        assumed = old;
        const float greater = fmaxf(threadIdx.x, __int_as_float(assumed));
        old = atomicCAS(reinterpret_cast<int*>(extremes), assumed, __float_as_int(greater));
    } while (old != assumed);

    const float own = -1.f * threadIdx.x;
    for (int seen = __float_as_int(extremes[1]); own < __int_as_float(seen);)
        seen = atomicCAS(reinterpret_cast<int*>(extremes + 1), seen, __float_as_int(own));
}

__device__ unsigned blocks_done;

__global__ void last_block_sums(int* parts, int* total) {
    parts[blockIdx.x] = blockIdx.x + 1;
    __threadfence();
    if (atomicInc(&blocks_done, gridDim.x) != gridDim.x - 1) return;
    __threadfence();
    for (unsigned block = 0; block < gridDim.x; block++) *total += parts[block];
}

__global__ void count_under_lock(int* lock, int* count) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    ++*count;
    __threadfence();
    atomicExch(lock, 0);
}

// Each lane waits for the one above it.
__global__ void relay() {
    __shared__ int turn, baton;
    if (threadIdx.x == 0) turn = 31, baton = 0;
    __syncwarp();
    while (atomicAdd_block(&turn, 0) != int(threadIdx.x)) {}
    __threadfence_block();
    CHECK(baton++ == 31 - int(threadIdx.x));
    __threadfence_block();
    atomicSub_block(&turn, 1);
}

int main() {
    Totals start = {};
    start.anded = 0xfff;
    DeviceArray<Totals> totals(std::vector<Totals>{start});
    accumulate<<<2, 64>>>(totals.data);
    const Totals found = totals.read()[0];
    CHECK(found.sum == 8128 && found.difference == -256 && found.least == -122 && found.greatest == 127);
    CHECK(found.exchanged + found.of_exchanges == 8128 && found.up == 8 && found.down == 2);
    CHECK(found.anded == 0xf00 && found.ored == 0xfff && found.xored == 128 && found.on_system == 128);
    CHECK(found.wide == 1ull << 40 && found.wide_least == -(127ll << 33));
    CHECK(found.single == 64 && found.twice == 32 && found.narrow == 384);

    DeviceArray<int> per_block(3), parts(20), total(1), lock(1), count(1);
    within_blocks<<<3, 64>>>(per_block.data);
    last_block_sums<<<20, 1>>>(parts.data, total.data);
    count_under_lock<<<2, 40>>>(lock.data, count.data);
    relay<<<1, 32>>>();
    CHECK(total.read()[0] == 210 && count.read()[0] == 80);

    DeviceArray<float> extremes(2);
    swap_loops<<<2, 40>>>(extremes.data);
    CHECK(extremes.read() == std::vector<float>{39, -39});
    return finish();
}
