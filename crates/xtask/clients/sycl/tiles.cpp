// A tiled matrix product in local memory, with group copies, and the same sums in hierarchical form.
#include "common.hpp"

constexpr size_t N = 32, TILE = 8;

int main() {
    sycl::queue queue;
    std::vector<float> left = ramp<float>(N * N), product(N * N), rows(N);
    {
        sycl::buffer<float, 2> a(left.data(), {N, N}), c(product.data(), {N, N});
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(a, handler, sycl::read_only);
            sycl::accessor out(c, handler, sycl::write_only);
            sycl::local_accessor<float, 2> tile({TILE, TILE}, handler);
            handler.parallel_for(sycl::nd_range<2>({N, N}, {TILE, TILE}), [=](sycl::nd_item<2> item) {
                size_t row = item.get_global_id(0), column = item.get_global_id(1);
                size_t y = item.get_local_id(0), x = item.get_local_id(1);
                float sum = 0;
                for (size_t start = 0; start < N; start += TILE) {
                    tile[y][x] = in[row][start + x];
                    item.barrier(sycl::access::fence_space::local_space);
                    for (size_t k = 0; k < TILE; k++) sum += tile[y][k] * (start + k == column ? 2 : 0);
                    sycl::group_barrier(item.get_group());
                }
                out[row][column] = sum;
            });
        });
        sycl::buffer sums(rows);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(c, handler, sycl::read_only);
            sycl::accessor out(sums, handler, sycl::write_only);
            handler.parallel_for_work_group(sycl::range(N), sycl::range(N), [=](sycl::group<1> group) {
                float staged[N];
                group.parallel_for_work_item([&](sycl::h_item<1> item) {
                    staged[item.get_local_id(0)] = in[group[0]][item.get_local_id(0)];
                });
                float sum = 0;
                for (float value : staged) sum += value;
                out[group[0]] = sum;
            });
        });
    }
    VERIFY(product[N * 5 + 7] == 2 * left[N * 5 + 7] && rows[0] == N * (N - 1));

    int *data = sycl::malloc_shared<int>(64, queue);
    std::iota(data, data + 64, 0);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> staged(16, handler);
        handler.parallel_for(sycl::nd_range<1>(64, 16), [=](sycl::nd_item<1> item) {
            using sycl::access::address_space, sycl::access::decorated;
            auto from = sycl::address_space_cast<address_space::global_space, decorated::yes>(data + 16 * item.get_group(0));
            item.wait_for(item.async_work_group_copy(staged.get_multi_ptr<decorated::yes>(), from, 16));
            auto &own = *sycl::ext::oneapi::group_local_memory<int[16]>(item.get_group());
            own[item.get_local_id(0)] += staged[15 - item.get_local_id(0)];
            sycl::group_barrier(item.get_group());
            data[item.get_global_id(0)] = own[item.get_local_id(0)];
        });
    }).wait();
    VERIFY(data[0] == 15 && data[63] == 48);
    sycl::free(data, queue);
}
