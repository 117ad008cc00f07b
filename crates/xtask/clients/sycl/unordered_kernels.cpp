// Two kernels share memory on an out-of-order queue, with no event between them.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *data = sycl::malloc_device<int>(32, queue);
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] = i; }); // expect: host-race
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] *= 2; }); // expect: host-race
    queue.wait();
    sycl::free(data, queue);
}
