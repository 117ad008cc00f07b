// Sorts with Thrust, and checks the result.
// Prints: kernel_s=<seconds>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

int main() {
    std::vector<unsigned> numbers(1 << 20), sorted(numbers.size());
    std::generate(numbers.begin(), numbers.end(), std::mt19937());
    thrust::device_vector<unsigned> keys = numbers;
    auto start = std::chrono::steady_clock::now();
    thrust::sort(keys.begin(), keys.end());
    cudaDeviceSynchronize();
    std::printf("kernel_s=%.6f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    thrust::copy(keys.begin(), keys.end(), sorted.begin());
    std::sort(numbers.begin(), numbers.end());
    return numbers == sorted ? 0 : 3;
}
