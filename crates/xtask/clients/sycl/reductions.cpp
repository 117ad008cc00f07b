// Reductions over ranges and nd-ranges: built in, of the user's own, several at once, and of arrays.
#include "common.hpp"

struct Extent {
    int low, high;
};

int main() {
    sycl::queue queue;
    std::vector<int> values = ramp<int>(3000);
    int sum = 5, most = 0;
    {
        sycl::buffer in(values);
        sycl::buffer<int> sums(&sum, 1), mosts(&most, 1);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor value(in, handler, sycl::read_only);
            handler.parallel_for(sycl::range(3000), sycl::reduction(sums, handler, sycl::plus<>()),
                                 sycl::reduction(mosts, handler, sycl::maximum<>()), [=](sycl::id<1> i, auto &sum, auto &most) {
                                     sum += value[i];
                                     most.combine(value[i]);
                                 });
        });
    }
    VERIFY(sum == 5 + 2999 * 1500 && most == 2999);

    double *real = sycl::malloc_shared<double>(1, queue);
    auto afresh = sycl::reduction(real, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
    queue.parallel_for(sycl::range(5000), afresh, [=](sycl::id<1>, auto &sum) { sum += 0.5; }).wait();
    VERIFY(*real == 2500);
    int *counts = sycl::malloc_shared<int>(4, queue);
    std::fill(counts, counts + 4, 0);
    queue.parallel_for(sycl::nd_range<1>(512, 64), sycl::reduction(counts, sycl::plus<>()),
                       [=](sycl::nd_item<1>, auto &count) { ++count; }).wait();
    queue.parallel_for(sycl::nd_range<1>(512, 64), sycl::reduction(sycl::span<int, 4>(counts, 4), sycl::plus<>()),
                       [=](sycl::nd_item<1> item, auto &counts) { counts[item.get_global_id(0) % 4] += 1; }).wait();
    VERIFY(counts[0] == 640 && counts[3] == 128);

    Extent *extent = new (sycl::malloc_shared<Extent>(1, queue)) Extent{50, 50};
    auto widen = [](Extent a, Extent b) { return Extent{std::min(a.low, b.low), std::max(a.high, b.high)}; };
    queue.parallel_for(sycl::range(700), sycl::reduction(extent, widen), [=](sycl::id<1> i, auto &extent) {
        extent.combine({int(i) - 9, int(i)});
    }).wait();
    VERIFY(extent->low == -9 && extent->high == 699);
    for (void *memory : {(void *)real, (void *)counts, (void *)extent}) sycl::free(memory, queue);
}
