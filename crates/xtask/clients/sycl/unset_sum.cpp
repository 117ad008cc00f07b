// An accumulator starts without a value.
#include "common.hpp"

int main() {
    sycl::queue queue;
    sycl::buffer<float> sums(16);
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor out(sums, handler, sycl::write_only);
        handler.parallel_for(16, [=](sycl::id<1> i) {
            float sum;
            for (int k = 0; k < 4; k++) sum += k;
            out[i] = sum; // expect: uninitialized
        });
    });
}
