// Cooperative groups.
#include "check.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__device__ int sum_through(cg::thread_group group, int* scratch, int value) {
    const int rank = group.thread_rank();
    for (int distance = group.size() / 2; distance > 0; distance /= 2) {
        scratch[rank] = value;
        group.sync();
        value += scratch[rank ^ distance];
        cg::sync(group);
    }
    return value;
}

__global__ void any_group() {
    __shared__ int scratch[64];
    const cg::thread_block block = cg::this_thread_block();
    const int rank = block.thread_rank();
    CHECK(rank == int(threadIdx.y * 16 + threadIdx.x) && block.size() == 64 && block.group_index().x == blockIdx.x);
    CHECK(sum_through(block, scratch, rank) == 2016);
    CHECK(sum_through(cg::tiled_partition(block, 8), scratch + rank / 8 * 8, 1) == 8);
    block.sync();
    CHECK(sum_through(cg::tiled_partition<16>(block), scratch + rank / 16 * 16, 1) == 16);
    CHECK(cg::this_thread().size() == 1);
}

template <class Group> __device__ void collectives(const Group& group) {
    const int rank = group.thread_rank(), size = group.size();
    CHECK(group.shfl(rank * 2, 1) == 2 && group.any(rank == size - 1) && !group.all(rank > 0));
    CHECK(cg::reduce(group, rank, cg::plus<int>()) == size * (size - 1) / 2);
    CHECK(cg::reduce(group, rank + 0.5, cg::greater<double>()) == size - 0.5);
    CHECK(cg::reduce(group, 1 << rank % 2, [](int a, int b) { return a | b; }) == 3);
    CHECK(cg::inclusive_scan(group, rank) == rank * (rank + 1) / 2);
    CHECK(cg::exclusive_scan(group, 2) == 2 * rank);
    CHECK(cg::invoke_one_broadcast(group, [] { return 9; }) == 9);
}

template <class Group> __device__ void lane_collectives(const Group& group) {
    const int rank = group.thread_rank(), size = group.size();
    collectives(group);
    const int above = group.shfl_down(rank, 1);
    const float3 below = group.shfl_up(make_float3(0, 0, rank), 1);
    CHECK((rank == size - 1 || above == rank + 1) && (rank == 0 || below.z == rank - 1));
    CHECK(group.ballot(rank < 3) == 7 && group.match_any(rank / 2) == (3u << rank / 2 * 2 & ~0u >> (32 - size)));
}

__global__ void tiles() {
    const cg::thread_block block = cg::this_thread_block();
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto quarter = cg::tiled_partition<8>(warp);
    CHECK(warp.meta_group_rank() == threadIdx.x / 32 && warp.meta_group_size() == 8);
    CHECK(quarter.meta_group_rank() == threadIdx.x / 8 % 4 && quarter.meta_group_size() == 4);
    CHECK(quarter.shfl_xor(threadIdx.x, 3) == (threadIdx.x ^ 3));
    lane_collectives(warp);
    lane_collectives(quarter);
    const auto several_warps = cg::tiled_partition<128>(block);
    collectives(several_warps);
    collectives(cg::tiled_partition<64>(several_warps));
}

__global__ void partitions(int* counter, int* slots) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const cg::coalesced_group thirds = cg::labeled_partition(warp, threadIdx.x % 3);
    CHECK(thirds.thread_rank() == threadIdx.x / 3 && thirds.size() == (threadIdx.x % 3 == 2 ? 10 : 11));
    lane_collectives(thirds);
    CHECK(cg::binary_partition(warp, threadIdx.x < 5).size() == (threadIdx.x < 5 ? 5 : 27));
    CHECK(cg::tiled_partition(thirds, 4).thread_rank() == thirds.thread_rank() % 4);

    if (threadIdx.x % 2) {
        const cg::coalesced_group active = cg::coalesced_threads();
        int first = 0;
        if (active.thread_rank() == 0) first = atomicAdd(counter, active.size());
        slots[active.shfl(first, 0) + active.thread_rank()] = 1;
    }
}

__global__ void copy_in(const int* numbers) {
    __shared__ int copy[100];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, copy, numbers, sizeof copy);
    cg::wait(block);
    CHECK(copy[99 - threadIdx.x] == 7);
}

__global__ void rotate(int* values) {
    const cg::grid_group grid = cg::this_grid();
    const int rank = grid.thread_rank(), size = grid.size();
    CHECK(grid.is_valid() && size == 256 && grid.block_rank() == blockIdx.x);
    int value = rank;
    for (int turn = 0; turn < 3; turn++) {
        values[rank] = value;
        grid.sync();
        value = values[(rank + 70) % size];
        grid.sync();
    }
    CHECK(value == (rank + 210) % size);
}

int main() {
    any_group<<<2, dim3(16, 4)>>>();
    tiles<<<1, 256>>>();
    DeviceArray<int> counter(1), slots(16), sevens(std::vector<int>(100, 7)), values(256);
    partitions<<<1, 32>>>(counter.data, slots.data);
    CHECK(slots.read() == std::vector<int>(16, 1));
    copy_in<<<1, 32>>>(sevens.data);
    void* arguments[] = {&values.data};
    OK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(rotate), 4, 64, arguments));
    OK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(rotate), 8, 32, arguments));
    return finish();
}
