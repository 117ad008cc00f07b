// Only some work-items reach a reduction.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *sums = sycl::malloc_device<int>(50, queue);
    queue.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) {
        int id = item.get_global_id(0);
        if (id >= 50) return;
        sums[id] = sycl::reduce_over_group(item.get_group(), id, sycl::plus<>()); // expect: barrier-divergence
    }).wait();
    sycl::free(sums, queue);
}
