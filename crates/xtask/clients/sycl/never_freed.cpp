// An allocation is never freed.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *data = sycl::malloc_device<int>(32, queue); // expect: leak
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] = i; }).wait();
}
