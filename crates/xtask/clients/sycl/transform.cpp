// Buffers and accessors on a GPU. The debugger's session uses this one.
#include "common.hpp"

static int scaled(int value, int factor) {
    return value * factor;
}

int main() {
    std::vector<int> input = ramp<int>(64), output(64);
    int factor = 3;
    {
        sycl::queue queue;
        sycl::buffer from(input), to(output);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(from, handler, sycl::read_only);
            sycl::accessor out(to, handler, sycl::write_only);
            handler.parallel_for(64, [=](sycl::id<1> index) {
                int element = in[index];
                int result = scaled(element, factor);
                out[index] = result + 1;
            });
        });
    }
    for (int i = 0; i < 64; i++) VERIFY(output[i] == 3 * i + 1);
}
