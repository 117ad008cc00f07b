// A word is read from an odd offset in a packet.
#include "common.hpp"

int main() {
    sycl::queue queue;
    char *packet = sycl::malloc_shared<char>(64, queue);
    int *length = sycl::malloc_shared<int>(1, queue);
    queue.memset(packet, 1, 64).wait();
    queue.single_task([=] {
        *length = *reinterpret_cast<int *>(packet + 1); // expect: misaligned
    }).wait();
    sycl::free(packet, queue);
    sycl::free(length, queue);
}
