// The workload `matmul` of kernels.cl, in SYCL. It checks its result.
// Usage: matmul [SCALE]
// Prints: build_s=<seconds> kernel_s=<seconds>
#include <sycl/sycl.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int TILE = 16;

template <typename Job> static double seconds_for(Job job) {
    auto start = std::chrono::steady_clock::now();
    job();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char **argv) {
    int n = TILE * std::max(1L, std::lround(160 * std::cbrt(argc > 1 ? std::atof(argv[1]) : 1) / TILE));
    std::vector<float> left(n * n), right(n * n);
    for (int i = 0; i < n * n; i++) left[i] = i % 7, right[i] = i % 5;

    sycl::queue queue;
    sycl::buffer<float> buffer_a(n * n), buffer_b(n * n), buffer_c(n * n);
    queue.submit([&](sycl::handler &handler) { handler.copy(left.data(), sycl::accessor(buffer_a, handler, sycl::no_init)); });
    queue.submit([&](sycl::handler &handler) { handler.copy(right.data(), sycl::accessor(buffer_b, handler, sycl::no_init)); });
    queue.wait();
    std::optional<sycl::kernel_bundle<sycl::bundle_state::executable>> bundle;
    double build = seconds_for([&] { bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {queue.get_device()}); });

    double kernel = seconds_for([&] {
        queue.submit([&](sycl::handler &handler) {
            handler.use_kernel_bundle(*bundle);
            sycl::accessor a(buffer_a, handler, sycl::read_only), b(buffer_b, handler, sycl::read_only);
            sycl::accessor c(buffer_c, handler, sycl::write_only, sycl::no_init);
            sycl::local_accessor<float, 2> tile_a({TILE, TILE}, handler), tile_b({TILE, TILE}, handler);
            handler.parallel_for(sycl::nd_range<2>(sycl::range<2>(n, n), {TILE, TILE}), [=](sycl::nd_item<2> item) {
                int col = item.get_global_id(1), row = item.get_global_id(0);
                int x = item.get_local_id(1), y = item.get_local_id(0);
                float sum = 0.0f;
                for (int base = 0; base < n; base += TILE) {
                    tile_a[y][x] = a[row * n + base + x];
                    tile_b[y][x] = b[(base + y) * n + col];
                    item.barrier(sycl::access::fence_space::local_space);
                    for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
                    item.barrier(sycl::access::fence_space::local_space);
                }
                c[row * n + col] = sum;
            });
        }).wait();
    });

    sycl::host_accessor product(buffer_c, sycl::read_only);
    for (int i = 0; i < n * n; i += 97) {
        float want = 0;
        for (int k = 0; k < n; k++) want += left[i / n * n + k] * right[k * n + i % n];
        if (product[i] != want) return 1;
    }
    std::printf("build_s=%f kernel_s=%f\n", build, kernel);
}
