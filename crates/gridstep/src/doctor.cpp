// What `gridstep doctor` builds, to check a oneAPI installation.
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    if (queue.get_device().get_info<sycl::info::device::name>().find("gridstep") == std::string::npos) return 2;
    int *squares = sycl::malloc_shared<int>(64, queue);
    queue.parallel_for(64, [=](sycl::id<1> i) { squares[i] = i * i; }).wait();
    bool is_right = squares[63] == 63 * 63;
    sycl::free(squares, queue);
    return !is_right;
}
