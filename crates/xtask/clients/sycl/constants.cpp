// Specialization constants, device globals and kernel bundles, on a CPU.
#include "common.hpp"

struct Line {
    float slope;
    int offsets[2];
};

constexpr sycl::specialization_id<int> COUNT(2);
constexpr sycl::specialization_id<bool> NEGATES(false);
constexpr sycl::specialization_id<Line> LINE(Line{1, {0, 0}});
sycl::ext::oneapi::experimental::device_global<int[4]> table;

int main() {
    sycl::queue queue(sycl::cpu_selector_v);
    float *result = sycl::malloc_shared<float>(1, queue);
    for (bool specialises : {false, true}) {
        queue.submit([&](sycl::handler &handler) {
            if (specialises) {
                handler.set_specialization_constant<COUNT>(10);
                handler.set_specialization_constant<NEGATES>(true);
                handler.set_specialization_constant<LINE>({0.5f, {3, 4}});
            }
            handler.single_task([=](sycl::kernel_handler constants) {
                Line line = constants.get_specialization_constant<LINE>();
                float value = line.slope * constants.get_specialization_constant<COUNT>() + line.offsets[1];
                *result = constants.get_specialization_constant<NEGATES>() ? -value : value;
            });
        }).wait();
        VERIFY(*result == (specialises ? -9 : 2));
    }

    int numbers[4] = {1, 2, 3, 4};
    queue.copy(numbers, table).wait();
    auto bundle = sycl::link(sycl::compile(sycl::get_kernel_bundle<sycl::bundle_state::input>(
        queue.get_context(), {sycl::get_kernel_id<class Square>()})));
    queue.submit([&](sycl::handler &handler) {
        handler.use_kernel_bundle(bundle);
        handler.parallel_for<class Square>(4, [=](sycl::id<1> i) { table[i] *= table[i]; });
    }).wait();
    queue.copy(table, numbers).wait();
    VERIFY(numbers[3] == 16);
    sycl::free(result, queue);
}
