// The host reads a result that it has not waited for.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *data = sycl::malloc_shared<int>(32, queue);
    queue.parallel_for(32, [=](sycl::id<1> i) { data[i] = i; });
    std::printf("%d\n", data[5]); // expect: host-race
    queue.wait();
    sycl::free(data, queue);
}
