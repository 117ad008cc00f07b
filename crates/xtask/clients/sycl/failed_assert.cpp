// An assertion does not hold in one work-item.
#include "common.hpp"

#include <cassert>

int main() {
    sycl::queue queue;
    queue.parallel_for(16, [=](sycl::id<1> i) {
        assert(i[0] != 11); // expect: assertion
    }).wait();
}
