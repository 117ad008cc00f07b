// Data is handed to another group through a flag that does not release it.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *words = sycl::malloc_device<int>(3, queue);
    queue.memset(words, 0, 12).wait();
    queue.parallel_for(sycl::nd_range<1>(2, 1), [=](sycl::nd_item<1> item) {
        sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> ready(words[0]);
        if (item.get_group(0) == 0) {
            words[1] = 42; // expect: data-race
            ready.store(1);
        } else if (ready.load()) {
            words[2] = words[1]; // expect: data-race
        }
    }).wait();
    sycl::free(words, queue);
}
