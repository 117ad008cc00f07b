// A mean is taken over no members.
#include "common.hpp"

static int mean(int sum, int count) {
    return sum / count; // expect: division-by-zero
}

int main() {
    sycl::queue queue;
    int *means = sycl::malloc_device<int>(8, queue);
    queue.parallel_for(8, [=](sycl::id<1> i) { means[i] = mean(100, i % 4); }).wait();
    sycl::free(means, queue);
}
