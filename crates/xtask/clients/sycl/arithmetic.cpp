// Vectors, half, conversions, built-in functions and the C++ library.
#include "common.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <cstring>

static const int PRIMES[] = {2, 3, 5, 7};

int main() {
    sycl::queue queue;
    float *seed = sycl::malloc_shared<float>(4, queue);
    unsigned *wrong = sycl::malloc_shared<unsigned>(1, queue);
    std::iota(seed, seed + 4, 1.0f);
    queue.single_task([=] {
        unsigned failed = 0;
        auto expect = [&](bool holds) { failed = 2 * failed + !holds; };
        auto is_near = [](double a, double b) { return sycl::fabs(a - b) < 1e-3; };
        float two = seed[1], whole;
        int three = seed[2], exponent;
        sycl::float4 v;
        v.load(0, seed);
        sycl::float3 w = v.swizzle<2, 1, 0>();
        v.x() = 5;
        expect(sycl::dot(v, v) == 54 && sycl::cross(w, sycl::float3(0, 0, 1)).y() == -3 && is_near(sycl::length(w), 3.7417));
        expect((v / 2).convert<int, sycl::rounding_mode::rtp>().z() == 2 && v.as<sycl::int4>().y() == 0x40000000);
        expect(sycl::any(v > 4.5f) && !sycl::all(sycl::isnan(v)) && sycl::select(v, -v, v > 3).w() == -4);
        expect(sycl::half(two) * sycl::half(0.25f) == 0.5f && sycl::sqrt(sycl::half(seed[3])) == 2);
        expect(float(sycl::ext::oneapi::bfloat16(two) + sycl::ext::oneapi::bfloat16(1.5f)) == 3.5f);
        expect(is_near(sycl::exp(two), 7.389) && is_near(sycl::atan2(1.0, double(two)), 0.4636) && is_near(sycl::pown(two, three), 8));
        expect(sycl::modf(two + 0.25f, &whole) == 0.25f && whole == 2 && sycl::frexp(two, &exponent) == 0.5f && exponent == 2);
        expect(sycl::clamp(three, -1, 2) == 2 && sycl::clz(three) == 30 && sycl::popcount(three) == 2 && sycl::abs(-three) == 3);
        expect(sycl::mul_hi(1u << 31, unsigned(three)) == 1 && sycl::add_sat(INT_MAX, three) == INT_MAX && -7 % three == -1);
        expect(sycl::isfinite(two) && sycl::signbit(-two) && sycl::fmax(sycl::marray<float, 3>(1, 5, 2), two)[1] == 5);
        expect(is_near(std::sin(two), 0.9093) && is_near(std::log(double(two)), 0.6931) && std::abs(-three) == 3);
        std::complex<float> z(two, 1);
        expect(z * z == std::complex<float>(3, 4) && is_near(std::abs(z), 2.236));
        std::array<int, 4> copy;
        std::memcpy(copy.data(), PRIMES, sizeof PRIMES);
        expect(copy[three] == 7 && sycl::bit_cast<int>(two) == 0x40000000);
        switch (PRIMES[three - 1] * 10000000000L) {
        case 50000000000L: break;
        default: expect(false);
        }
        *wrong = failed;
    }).wait();
    VERIFY(*wrong == 0);
    sycl::free(seed, queue);
    sycl::free(wrong, queue);
}
