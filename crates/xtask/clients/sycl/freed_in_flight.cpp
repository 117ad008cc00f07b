// Memory is freed with no wait for the kernel that uses it.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *data = sycl::malloc_device<int>(32, queue);
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] = i; });
    sycl::free(data, queue); // expect: use-after-free
}
