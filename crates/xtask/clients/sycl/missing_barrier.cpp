// Local memory is read with no barrier after its writes.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *out = sycl::malloc_device<int>(128, queue);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> staged(64, handler);
        handler.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> item) {
            size_t own = item.get_local_id(0);
            staged[own] = own; // expect: data-race
            out[item.get_global_id(0)] = staged[63 - own]; // expect: data-race
        });
    }).wait();
    sycl::free(out, queue);
}
