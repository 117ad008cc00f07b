// A pointer in a captured struct was never set.
#include "common.hpp"

struct Layer {
    float *weights, *bias;
};

int main() {
    sycl::queue queue;
    Layer layer = {sycl::malloc_shared<float>(32, queue)};
    queue.parallel_for(32, [=](sycl::id<1> i) {
        layer.weights[i] = layer.bias[i]; // expect: null-pointer
    }).wait();
    sycl::free(layer.weights, queue);
}
