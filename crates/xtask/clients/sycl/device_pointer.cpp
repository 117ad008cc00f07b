// The host reads device memory through its pointer.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *data = sycl::malloc_device<int>(32, queue);
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] = i; }).wait();
    std::printf("%d\n", data[5]); // expect: access-violation
    sycl::free(data, queue);
}
