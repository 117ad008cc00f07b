// Thrust's algorithms, against the standard library's.
#include "check.h"

#include <algorithm>
#include <numeric>
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x % 2; }
};

struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

struct Magnitude {
    __host__ __device__ double operator()(int x) const { return abs(thrust::complex<double>(3 * x, 4 * x)); }
};

static std::vector<int> on_host(const thrust::device_vector<int>& values) {
    std::vector<int> copy(values.size());
    thrust::copy(values.begin(), values.end(), copy.begin());
    return copy;
}

static void algorithms() {
    std::vector<int> numbers(6000), expected(numbers.size());
    for (size_t index = 0; index < numbers.size(); index++) numbers[index] = index * 7919 % 1009;
    thrust::device_vector<int> values(numbers.begin(), numbers.end()), results(numbers.size());
    const int sum = std::accumulate(numbers.begin(), numbers.end(), 0);

    CHECK(thrust::reduce(values.begin(), values.end()) == sum);
    CHECK(near(thrust::transform_reduce(values.begin(), values.end(), Magnitude(), 0.0, thrust::plus<double>()),
               5.0 * sum, 1e-12));
    CHECK(*thrust::max_element(values.begin(), values.end()) == 1008);

    thrust::inclusive_scan(values.begin(), values.end(), results.begin());
    std::partial_sum(numbers.begin(), numbers.end(), expected.begin());
    CHECK(on_host(results) == expected);

    results.erase(thrust::copy_if(values.begin(), values.end(), results.begin(), IsOdd()), results.end());
    expected.erase(std::copy_if(numbers.begin(), numbers.end(), expected.begin(), IsOdd()), expected.end());
    CHECK(on_host(results) == expected);

    thrust::stable_sort(values.begin(), values.end(), ByLastDigit());
    std::stable_sort(numbers.begin(), numbers.end(), ByLastDigit());
    CHECK(on_host(values) == numbers);

    thrust::sort(values.begin(), values.end());
    std::sort(numbers.begin(), numbers.end());
    CHECK(on_host(values) == numbers);

    thrust::device_vector<int> keys(1009), counts(1009);
    const thrust::constant_iterator<int> ones(1);
    thrust::reduce_by_key(values.begin(), values.end(), ones, keys.begin(), counts.begin());
    CHECK(keys[500] == 500 && counts[500] == std::count(numbers.begin(), numbers.end(), 500));

    values.erase(thrust::unique(values.begin(), values.end()), values.end());
    thrust::sequence(keys.begin(), keys.end());
    CHECK(values == keys && thrust::binary_search(values.begin(), values.end(), 77));
}

int main() {
    algorithms();
    return finish();
}
