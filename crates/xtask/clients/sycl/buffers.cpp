// Two and three dimensions, ranged accessors, sub-buffers, host accessors, copies and fills.
#include "common.hpp"

struct Transpose {
    sycl::accessor<float, 2, sycl::access_mode::read> in;
    sycl::accessor<float, 2, sycl::access_mode::write> out;
    void operator()(sycl::item<2> item) const { out[item[1]][item[0]] = in[item]; }
};

int main() {
    sycl::queue queue;
    std::vector<float> values = ramp<float>(12 * 20);
    sycl::buffer<float, 2> wide(values.data(), {12, 20}), tall({20, 12});
    queue.submit([&](sycl::handler &handler) {
        handler.parallel_for(wide.get_range(), Transpose{{wide, handler}, {tall, handler, sycl::no_init}});
    });
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor window(tall, handler, sycl::range(4, 4), sycl::id(2, 3));
        handler.parallel_for<class Negate>(sycl::range(4, 4), [=](sycl::id<2> at) { window[at] = -window[at]; });
    });
    {
        sycl::host_accessor result(tall, sycl::read_only);
        VERIFY(result[1][1] == 21 && result[2][3] == -62 && result[5][6] == -125 && result[6][6] == 126);
    }

    sycl::buffer<int, 3> cube({3, 4, 5});
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor out(cube, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(cube.get_range(), [=](sycl::item<3> item) { out[item] = item.get_linear_id(); });
    });
    VERIFY(cube.get_host_access()[2][1][3] == 48);

    sycl::buffer<int> whole(2003), half(whole, 1024, 512);
    queue.submit([&](sycl::handler &handler) { handler.fill(whole.get_access<sycl::access_mode::write>(handler), 7); });
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor part(half, handler);
        handler.parallel_for(512, [=](auto i) { part[i] += i; });
    });
    // The runtime rounds a range such as this one up.
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor all(whole, handler);
        handler.parallel_for(2003, [=](sycl::id<1> i) { all[i] *= 2; });
    });
    std::vector<int> copy(2003);
    queue.submit([&](sycl::handler &handler) { handler.copy(sycl::accessor(whole, handler, sycl::read_only), copy.data()); });
    queue.wait();
    VERIFY(copy[0] == 14 && copy[1030] == 26 && copy[2002] == 14);
}
