// half and bfloat16, their pairs, and the 8-bit formats, on the host and the device.
#include "check.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__host__ __device__ unsigned bits(half x) { return __half_as_ushort(x); }
__host__ __device__ unsigned bits(nv_bfloat16 x) { return __bfloat16_as_ushort(x); }

__host__ __device__ void conversions() {
    CHECK(bits(__float2half(0.1f)) == 0x2e66 && bits(__float2half_ru(0.1f)) == 0x2e67);
    CHECK(bits(__float2half_rd(-0.1f)) == 0xae67 && bits(__float2half(NAN)) == 0x7fff);
    CHECK(bits(__float2half(65520)) == 0x7c00 && bits(__float2half_rz(1e9f)) == 0x7bff);
    CHECK(bits(__float2half(0x1p-25f)) == 0 && bits(__float2half_ru(1e-30f)) == 1);
    CHECK(__half2float(__ushort_as_half(1)) == 0x1p-24f && bits(__double2half(1 + 0x1p-11 + 0x1p-40)) == 0x3c01);
    CHECK(__half2int_rz(half(-2.5f)) == -2 && __half2short_rz(half(6e4f)) == 32767);
    CHECK(float(__int2half_rn(2049)) == 2048 && float(__int2half_ru(2049)) == 2050 && int(half(7.75)) == 7);

    CHECK(bits(__float2bfloat16(0.1f)) == 0x3dcd && bits(__float2bfloat16_rz(0.1f)) == 0x3dcc);
    CHECK(bits(__double2bfloat16(1 + 0x1p-8 + 0x1p-40)) == 0x3f81 && bits(__float2bfloat16(1 + 0x1p-8f)) == 0x3f80);
    CHECK(__bfloat162uint_rz(nv_bfloat16(-3.0f)) == 0);

    CHECK(__nv_fp8_e4m3(0.3f).__x == 0x2a && float(__nv_fp8_e4m3(-1e9f)) == -448 && __nv_fp8_e4m3(0.003).__x == 2);
    CHECK(float(__nv_fp8_e5m2(11)) == 12 && __nv_cvt_float_to_fp8(1e9f, __NV_NOSAT, __NV_E5M2) == 0x7c);

    const half2 pair = __floats2half2_rn(1, 2);
    CHECK(__low2float(pair) == 1 && __half22float2(__lowhigh2highlow(pair)).x == 2 && __high2half(pair) == half(2));
    CHECK(__bfloat1622float2(__float22bfloat162_rn(make_float2(3, 4))).y == 4);
}

template <class One, class Two> __host__ __device__ void arithmetic() {
    const One one = 1, three = 3.0f, zero = 0.0, not_a_number = NAN;
    One value = three * three - one / One(4);
    value += one;
    CHECK(float(value++) == 9.75f && float(-value) == -10.75f && value > three && value != three);
    CHECK(float(One(4096) + one) == 4096 && __hadd_sat(three, one) == one && __habs(-three) == three);
    CHECK(__hisnan(not_a_number) && __hisinf(-one / zero) == -1 && __hltu(not_a_number, one));
    CHECK(!__hne(not_a_number, one) && __hmax(not_a_number, one) == one && __hisnan(__hmin_nan(one, not_a_number)));
    CHECK(bits(__hmin(zero, -zero)) == 0x8000);

    const Two a(one, three), b(three, three);
    CHECK(a + b == Two(One(4), One(6)) && __hmul2(a, b).y == One(9) && __hmin2(a, b) == a);
    CHECK(__hlt2(a, b) == Two(one, zero) && __heq2_mask(a, b) == 0xffff0000 && __hble2(a, b) && !__hblt2(a, b));
}

template <class One, class Two> __global__ void on_the_device(One* total, Two* totals, float step) {
    conversions();
    CHECK(__half2int_rn(half(2.5f)) == 2 && __half2int_rd(half(-2.5f)) == -3);
    CHECK(bits(__ll2bfloat16_ru((1ll << 60) + 1)) == 0x5d81);
    arithmetic<One, Two>();
    const One lane = int(threadIdx.x), four = 4, just_over = 1 + step, just_under = 1 - step;
    CHECK(float(__hfma(just_over, just_under, One(-1))) == -step * step && __hfma_relu(four, -four, four) == One(0));
    CHECK(__hcmadd(Two(four, One(1)), Two(One(2), One(3)), Two(four, four)) == Two(One(9), One(18)));
    CHECK(hsqrt(four) == One(2) && hrcp(four) == One(0.25f) && hfloor(just_over) == One(1) && hlog2(four) == One(2));
    CHECK(near(float(hexp(four)), 54.598, 0.01) && near(float(h2sin(Two(four, four)).y), -0.7568, 0.01));
    CHECK(int(__shfl_xor_sync(~0u, lane, 1)) == int(threadIdx.x ^ 1));
    CHECK(__shfl_sync(~0u, Two(lane, -lane), 4) == Two(four, -four) && __ldg(total + 1) == One(0));
    atomicAdd(total, One(1));
    atomicAdd(totals, Two(One(1), One(2)));
}

template <class One, class Two> void test(float step) {
    arithmetic<One, Two>();
    DeviceArray<One> total(2);
    DeviceArray<Two> totals(1);
    on_the_device<<<2, 32>>>(total.data, totals.data, step);
    CHECK(float(total.read()[0]) == 64 && __high2float(totals.read()[0]) == 128);
}

int main() {
    static_assert(sizeof(half) == 2 && alignof(half2) == 4 && sizeof(nv_bfloat162) == 4, "layout");
    conversions();
    test<half, half2>(0x1p-10f);
    test<nv_bfloat16, nv_bfloat162>(0x1p-7f);
    return finish();
}
