// Scales an array in SYCL. docs/sycl.md steps through it.
//
//     icpx -fsycl -g -O0 transform.cpp -o transform
#include <sycl/sycl.hpp>

#include <numeric>
#include <vector>

static int scaled(int value, int factor) {
    return value * factor;
}

int main() {
    std::vector<int> input(64), output(64);
    std::iota(input.begin(), input.end(), 100);
    int factor = 3;
    {
        sycl::queue queue;
        sycl::buffer from(input), to(output);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(from, handler, sycl::read_only);
            sycl::accessor out(to, handler, sycl::write_only, sycl::no_init);
            handler.parallel_for(64, [=](sycl::id<1> index) {
                int element = in[index];
                int result = scaled(element, factor);
                out[index] = result + 1;
            });
        });
    }
    return output[63] == 490 ? 0 : 1;
}
