// The algorithms of a work-group, on values and on ranges.
#include "common.hpp"

int main() {
    sycl::queue queue;
    int *in = sycl::malloc_shared<int>(100, queue), *scanned = sycl::malloc_shared<int>(100, queue);
    int *wrong = sycl::malloc_shared<int>(48, queue);
    std::iota(in, in + 100, 1);
    queue.parallel_for(sycl::nd_range<2>({6, 8}, {6, 8}), [=](sycl::nd_item<2> item) {
        sycl::group<2> group = item.get_group();
        int place = group.get_local_linear_id(), failed = 0;
        auto expect = [&](bool holds) { failed = 2 * failed + !holds; };
        expect(sycl::reduce_over_group(group, place, sycl::plus<>()) == 47 * 24);
        expect(sycl::reduce_over_group(group, place * 1.0f, 100.0f, sycl::maximum<>()) == 100);
        expect(sycl::reduce_over_group(group, unsigned(place), sycl::bit_xor<>()) == 0);
        expect(sycl::exclusive_scan_over_group(group, 1, sycl::plus<>()) == place);
        expect(sycl::group_broadcast(group, place, sycl::id(2, 3)) == 19);
        expect(sycl::group_broadcast(group, place, 9) == 9);
        expect(sycl::none_of_group(group, place > 47));
        expect(sycl::joint_any_of(group, in, in + 100, [](int value) { return value == 77; }));
        expect(sycl::joint_reduce(group, in, in + 100, sycl::plus<>()) == 5050);
        sycl::joint_inclusive_scan(group, in, in + 100, scanned, sycl::plus<>());
        wrong[place] = failed;
    }).wait();
    for (int i = 0; i < 48; i++) VERIFY(wrong[i] == 0);
    VERIFY(scanned[9] == 55 && scanned[99] == 5050);
    for (int *memory : {in, scanned, wrong}) sycl::free(memory, queue);
}
