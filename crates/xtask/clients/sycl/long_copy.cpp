// A copy is longer than its allocation.
#include "common.hpp"

int main() {
    sycl::queue queue;
    std::vector<double> values(100);
    double *data = static_cast<double *>(sycl::malloc_device(100, queue));
    try {
        queue.copy(values.data(), data, 100).wait(); // expect: api-misuse
    } catch (const sycl::exception &) {}
    sycl::free(data, queue);
}
