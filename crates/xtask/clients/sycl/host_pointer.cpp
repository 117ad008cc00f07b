// A kernel is given the memory of a std::vector.
#include "common.hpp"

int main() {
    sycl::queue queue;
    std::vector<int> values(32);
    int *data = values.data();
    queue.parallel_for(32, [=](sycl::id<1> i) {
        data[i] = 1; // expect: out-of-bounds
    }).wait();
}
