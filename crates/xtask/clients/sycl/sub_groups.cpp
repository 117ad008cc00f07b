// Shuffles, votes, reductions and scans over sub-groups of a required size.
#include "common.hpp"

struct Pair {
    short tag;
    double weight;
};

int main() {
    sycl::queue queue;
    int *wrong = sycl::malloc_shared<int>(64, queue);
    queue.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
        sycl::sub_group group = item.get_sub_group();
        int lane = group.get_local_linear_id(), failed = 0;
        auto expect = [&](bool holds) { failed = 2 * failed + !holds; };
        expect(group.get_max_local_range()[0] == 16 && group.get_group_linear_range() == 2);
        expect(group.get_group_linear_id() == item.get_local_id(0) / 16);
        int left = sycl::shift_group_left(group, lane, 2), right = sycl::shift_group_right(group, lane, 3);
        expect(lane >= 14 || left == lane + 2);
        expect(lane < 3 || right == lane - 3);
        expect(sycl::select_from_group(group, lane * 0.5f, 15 - lane) == (15 - lane) * 0.5f);
        expect(sycl::permute_group_by_xor(group, Pair{short(lane), 1.5 * lane}, 1).weight == 1.5 * (lane ^ 1));
        expect(sycl::select_from_group(group, sycl::int4(lane), 3).w() == 3);
        expect(sycl::group_broadcast(group, Pair{short(lane), 2}, 5).tag == 5);
        expect(sycl::any_of_group(group, lane == 7) && !sycl::all_of_group(group, lane > 0));
        expect(sycl::reduce_over_group(group, lane - 4, sycl::minimum<>()) == -4);
        expect(sycl::reduce_over_group(group, 1u << lane, sycl::bit_or<>()) == 0xffff);
        expect(sycl::reduce_over_group(group, lane < 3 ? 2.0f : 1.0f, sycl::multiplies<>()) == 8);
        expect(sycl::reduce_over_group(group, lane != 3, sycl::logical_and<>()) == false);
        expect(sycl::exclusive_scan_over_group(group, 2L, sycl::plus<>()) == 2 * lane);
        expect(sycl::inclusive_scan_over_group(group, lane % 4 * 1.0, sycl::maximum<>()) == std::min(lane, 3));
        expect(sycl::ext::oneapi::group_ballot(group, lane % 2).count() == 8);
        sycl::group_barrier(group);
        wrong[item.get_global_id(0)] = failed;
    }).wait();
    for (int i = 0; i < 64; i++) VERIFY(wrong[i] == 0);
    sycl::free(wrong, queue);
}
