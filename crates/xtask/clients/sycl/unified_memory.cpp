// Host, device and shared allocations, pointers within them, and the commands that move them.
#include "common.hpp"

struct Node {
    Node *next;
    long value;
};

int main() {
    sycl::queue queue(sycl::property::queue::in_order{});
    int *host = sycl::malloc_host<int>(100, queue), *device = sycl::malloc_device<int>(100, queue);
    int *shared = sycl::aligned_alloc_shared<int>(256, 100, queue);
    VERIFY(sycl::get_pointer_type(host + 3, queue.get_context()) == sycl::usm::alloc::host);
    VERIFY(sycl::get_pointer_type(device, queue.get_context()) == sycl::usm::alloc::device);
    VERIFY(sycl::get_pointer_type(shared, queue.get_context()) == sycl::usm::alloc::shared);
    VERIFY(sycl::get_pointer_type(&queue, queue.get_context()) == sycl::usm::alloc::unknown);
    VERIFY(sycl::get_pointer_device(device, queue.get_context()) == queue.get_device());
    std::iota(host, host + 100, 0);
    queue.fill(device, 5, 100);
    queue.memset(shared, 0, 400);
    queue.prefetch(shared, 400);
    int *second_half = device + 50;
    queue.parallel_for(50, [=](sycl::id<1> i) { second_half[i] += host[i]; });
    queue.copy(device, shared, 100).wait();
    VERIFY(shared[49] == 5 && shared[99] == 54);

    struct Triple { char bytes[3]; } *triples = sycl::malloc_shared<Triple>(5, queue);
    queue.fill(triples, Triple{1, 2, 3}, 5).wait();
    VERIFY(triples[4].bytes[2] == 3);
    std::vector<int> plain(100);
    queue.memcpy(plain.data(), host, 400).wait();
    VERIFY(plain[77] == 77);

    Node *head = nullptr;
    for (long value = 1; value <= 4; value++) head = new (sycl::malloc_shared<Node>(1, queue)) Node{head, value};
    std::vector<long, sycl::usm_allocator<long, sycl::usm::alloc::shared>> sum(1, queue);
    queue.single_task([head, sum = sum.data()] {
        for (const Node *node = head; node; node = node->next) *sum += node->value;
    }).wait();
    VERIFY(sum[0] == 10);
    while (head) sycl::free(std::exchange(head, head->next), queue);
    for (void *memory : {(void *)host, (void *)device, (void *)shared, (void *)triples}) sycl::free(memory, queue);
}
