// atomic_ref on global and local memory, a lock, and a hand-off through fences.
#include "common.hpp"

template <typename T, sycl::memory_order Order = sycl::memory_order::relaxed>
using Atomic = sycl::atomic_ref<T, Order, sycl::memory_scope::device>;

struct Totals {
    int count, least, lock, guarded, arrived, gathered, bins[4], partial[8];
    unsigned long bits;
    float sum, most;
    double product;
};

int main() {
    sycl::queue queue;
    Totals *totals = new (sycl::malloc_shared<Totals>(1, queue)) Totals{};
    totals->product = 1;
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> bins(4, handler);
        handler.parallel_for(sycl::nd_range<1>(256, 32), [=](sycl::nd_item<1> item) {
            int id = item.get_global_id(0), own = item.get_local_id(0);
            Atomic<int>(totals->count)++;
            Atomic<int>(totals->least).fetch_min(-id);
            Atomic<unsigned long>(totals->bits) |= 1ul << id % 64;
            Atomic<float>(totals->sum) += 0.5f;
            Atomic<float>(totals->most).fetch_max(id);
            Atomic<double> product(totals->product);
            for (double seen = product.load(); id < 10 && !product.compare_exchange_weak(seen, seen * 2);) {}

            if (own < 4) bins[own] = 0;
            sycl::group_barrier(item.get_group());
            sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                             sycl::access::address_space::local_space>(bins[id % 4]) += 1;
            sycl::group_barrier(item.get_group());
            if (own < 4) Atomic<int>(totals->bins[own]) += bins[own];
            if (own != 0) return;

            Atomic<int, sycl::memory_order::acq_rel> lock(totals->lock);
            while (lock.exchange(1)) {}
            totals->guarded += 3;
            lock.store(0);

            totals->partial[item.get_group(0)] = id;
            sycl::atomic_fence(sycl::memory_order::release, sycl::memory_scope::device);
            if (Atomic<int>(totals->arrived).fetch_add(1) == 7) {
                sycl::atomic_fence(sycl::memory_order::acquire, sycl::memory_scope::device);
                for (int part : totals->partial) totals->gathered += part;
            }
        });
    }).wait();
    VERIFY(totals->count == 256 && totals->least == -255 && totals->bits == ~0ul && totals->bins[3] == 64);
    VERIFY(totals->sum == 128 && totals->most == 255 && totals->product == 1024);
    VERIFY(totals->guarded == 24 && totals->gathered == 28 * 32);
    sycl::free(totals, queue);
}
