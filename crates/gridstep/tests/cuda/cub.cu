// CUB's primitives for a warp, a block and the device.
#include "check.h"

#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>

__global__ void in_a_warp() {
    __shared__ cub::WarpReduce<float>::TempStorage reducing[2];
    __shared__ cub::WarpScan<int>::TempStorage scanning[2];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const float sum = cub::WarpReduce<float>(reducing[warp]).Sum(lane);
    int before;
    cub::WarpScan<int>(scanning[warp]).ExclusiveSum(2, before);
    CHECK((lane != 0 || sum == 496) && before == 2 * lane);
}

__global__ void in_a_block(const int* numbers, int* sorted, int total) {
    using Load = cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_TRANSPOSE>;
    using Reduce = cub::BlockReduce<int, 64>;
    using Scan = cub::BlockScan<long long, 64>;
    using Sort = cub::BlockRadixSort<int, 64, 4>;
    __shared__ union {
        Load::TempStorage load;
        Reduce::TempStorage reduce;
        Scan::TempStorage scan;
        Sort::TempStorage sort;
    } storage;

    int items[4];
    Load(storage.load).Load(numbers, items);
    __syncthreads();
    const int sum = Reduce(storage.reduce).Sum(items);
    CHECK(threadIdx.x != 0 || sum == total);
    __syncthreads();
    long long running;
    Scan(storage.scan).InclusiveSum(1ll << 32, running);
    CHECK(running == (threadIdx.x + 1ll) << 32);
    __syncthreads();
    Sort(storage.sort).Sort(items);
    cub::StoreDirectBlocked(threadIdx.x, sorted, items);
}

// Calls an algorithm to ask how much scratch memory it needs, and then to run it.
template <class Algorithm> void run(Algorithm algorithm) {
    void* scratch = nullptr;
    size_t bytes = 0;
    OK(algorithm(scratch, bytes));
    OK(cudaMalloc(&scratch, bytes));
    OK(algorithm(scratch, bytes));
    OK(cudaFree(scratch));
}
#define RUN(algorithm, ...) run([&](void* scratch, size_t& bytes) { return algorithm(scratch, bytes, __VA_ARGS__); })

int main() {
    const int count = 6000;
    std::vector<int> numbers(count), expected(count);
    for (int index = 0; index < count; index++) numbers[index] = index * 7919 % 1000;
    DeviceArray<int> in(numbers), out(count), tile(256), bins(10);

    in_a_warp<<<1, 64>>>();
    std::vector<int> first(numbers.begin(), numbers.begin() + 256);
    in_a_block<<<1, 64>>>(in.data, tile.data, std::accumulate(first.begin(), first.end(), 0));
    std::sort(first.begin(), first.end());
    CHECK(tile.read() == first);

    RUN(cub::DeviceReduce::Max, in.data, out.data, count);
    CHECK(out.read()[0] == 999);
    RUN(cub::DeviceScan::InclusiveSum, in.data, out.data, count);
    std::partial_sum(numbers.begin(), numbers.end(), expected.begin());
    CHECK(out.read() == expected);
    RUN(cub::DeviceHistogram::HistogramEven, in.data, bins.data, 11, 0, 1000, count);
    CHECK(bins.read() == std::vector<int>(10, 600));
    RUN(cub::DeviceRadixSort::SortKeys, in.data, out.data, count);
    std::sort(numbers.begin(), numbers.end());
    CHECK(out.read() == numbers);
    return finish();
}
