// Kernels ordered by events, by accessors, by a host task and across queues.
#include "common.hpp"

int main() {
    sycl::queue queue, other(queue.get_context(), queue.get_device(), sycl::property::queue::enable_profiling());
    int *a = sycl::malloc_device<int>(64, queue), *b = sycl::malloc_device<int>(64, queue);
    int *c = sycl::malloc_shared<int>(64, queue);
    sycl::event first = queue.parallel_for(64, [=](sycl::id<1> i) { a[i] = i; });
    sycl::event second = other.parallel_for(64, [=](sycl::id<1> i) { b[i] = 100; });
    sycl::event joined = queue.parallel_for(sycl::range(64), {first, second}, [=](sycl::id<1> i) { c[i] = a[i] + b[i]; });
    sycl::event on_host = queue.submit([&](sycl::handler &handler) {
        handler.depends_on(joined);
        handler.host_task([=] { c[0] = c[63]; });
    });
    other.parallel_for(sycl::range(64), on_host, [=](sycl::id<1> i) { c[i] *= 2; }).wait();
    VERIFY(c[0] == 326 && c[1] == 202);
    using Time = sycl::info::event_profiling::command_end;
    VERIFY(second.get_profiling_info<Time>() > 0);
    queue.parallel_for(64, [=](sycl::id<1> i) { a[i] = 1; });
    queue.ext_oneapi_submit_barrier();
    queue.copy(a, c, 64);
    queue.wait();
    VERIFY(c[5] == 1);

    sycl::buffer<int> chain(64);
    for (int round = 0; round < 6; round++) {
        (round % 2 ? queue : other).submit([&](sycl::handler &handler) {
            sycl::accessor link(chain, handler);
            handler.parallel_for(64, [=](sycl::id<1> i) { link[i] = round ? link[i] + round : int(i); });
        });
        if (round == 3) chain.get_host_access()[0] = 1000;
    }
    sycl::host_accessor links(chain);
    VERIFY(links[0] == 1009 && links[1] == 16);
    for (int *memory : {a, b, c}) sycl::free(memory, queue);
}
