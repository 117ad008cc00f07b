// An accessor is read one element too far.
#include "common.hpp"

int main() {
    std::vector<float> samples = ramp<float>(100), steps(100);
    sycl::queue queue(sycl::gpu_selector_v);
    sycl::buffer from(samples), to(steps);
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor in(from, handler, sycl::read_only);
        sycl::accessor out(to, handler, sycl::write_only);
        handler.parallel_for<class Differences>(100, [=](sycl::id<1> i) {
            size_t next = i + 1;
            out[i] = in[next] - in[i]; // expect: out-of-bounds
        });
    });
}
