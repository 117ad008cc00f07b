// A flag is polled that nobody sets.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *flag = sycl::malloc_device<int>(1, queue);
    queue.memset(flag, 0, 4).wait();
    queue.single_task([=] {
        sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::device> ready(*flag);
        while (ready.load() == 0) {} // expect: hang
    }).wait();
    sycl::free(flag, queue);
}
