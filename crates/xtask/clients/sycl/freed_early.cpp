// Device memory is freed before its last use.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *scratch = sycl::malloc_device<int>(32, queue), *result = sycl::malloc_shared<int>(32, queue);
    queue.fill(scratch, 1, 32).wait();
    sycl::free(scratch, queue);
    queue.parallel_for(32, [=](sycl::id<1> i) {
        result[i] = scratch[i]; // expect: use-after-free
    }).wait();
    sycl::free(result, queue);
}
