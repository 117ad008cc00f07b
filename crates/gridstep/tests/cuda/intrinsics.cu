// Intrinsics: integers, casts, SIMD in a word, fast math, directed rounding, cache hints and address spaces.
#include "check.h"

#include <cfenv>
#include <cstring>
#include <limits>

__global__ void integers(unsigned word) {
    CHECK(__popc(word) == 13 && __clz(word) == 3 && __ffs(word) == 4 && __brev(word) == 0x1e6a2c48);
    CHECK(__clz(0) == 32 && __ffs(0) == 0 && __clzll(1) == 63 && __ffsll(1ll << 40) == 41 && __popcll(~0ull) == 64);
    CHECK(__brevll(word) == 0x1e6a2c4800000000 && __byte_perm(word, 0xaabbccdd, 0x7403) == 0xaadd7812);
    CHECK(__fns(word, 0, 2) == 4 && __fns(word, 31, -2) == 25 && __fns(word, 29, 1) == ~0u);
    CHECK(__funnelshift_l(word, 0xab, 40) == 0xab12 && __funnelshift_lc(word, 0xab, 40) == word);
    CHECK(__funnelshift_r(word, 0xab, 8) == 0xab123456 && __funnelshift_rc(word, 0xab, 40) == 0xab);
    CHECK(__mulhi(-2, word) == -1 && __umulhi(word, 256) == 0x12 && __umul64hi(1ull << 63, word) == word / 2);
    CHECK(__mul24(0x01ffffff, 3) == -3 && __umul24(word, 1) == 0x345678 && __mul64hi(-1, word) == -1);
    CHECK(__hadd(INT_MAX, INT_MAX - 1) == INT_MAX - 1 && __rhadd(-3, 0) == -1 && __urhadd(~0u, 0) == 1u << 31);
    CHECK(__sad(-2, 3, 10) == 15 && __usad(2, 7, 1) == 6);
    CHECK(__dp4a(0x01ff0203, 0x04050607, 1) == 33 && __dp4a(0x01ff0203u, 0x04050607u, 1u) == 1313);
    CHECK(__dp2a_lo(0x0002ffff, 0x04050607, 0) == 5 && __dp2a_hi(0x0002ffff, 0x04050607, 0) == 3);
}

__global__ void simd(unsigned a, unsigned b) {
    CHECK(__vadd4(a, b) == 0x807f0108 && __vaddss4(a, b) == 0x7f800108 && __vaddus4(a, b) == 0x80ffff08);
    CHECK(__vsub2(a, b) == 0x7d81fd02 && __vsubus4(a, b) == 0x7e00fd02 && __vabsdiffu4(a, b) == 0x7e7ffd02);
    CHECK(__vmaxs4(a, b) == 0x7fff0205 && __vminu2(a, b) == 0x01ff0203 && __vsadu4(a, b) == 508);
    CHECK(__vcmpgts4(a, b) == 0xff0000ff && __vsetltu4(a, b) == 0x00010000 && __vcmpeq2(a, a) == ~0u);
    CHECK(__vabs4(a) == 0x7f800105 && __vabsss4(a) == 0x7f7f0105 && __vneg2(b) == 0xfe01fdfd);
    CHECK(__vavgs4(a, b) == 0x40bf0104 && __vhaddu4(a, b) == 0x40bf8004);
    CHECK(__vimax3_s32(1, -5, 3) == 3 && __viaddmin_s32_relu(2, -5, 4) == 0);
}

__global__ void casts(float half_way, double third) {
    CHECK(__float2int_rn(half_way) == 2 && __float2int_ru(half_way) == 3 && __float2int_rd(-half_way) == -3);
    CHECK(__float2int_rz(half_way * 1e20f) == INT_MAX && __float2uint_rn(-half_way) == 0);
    CHECK(__double2ll_ru(third) == 1 && __double2ull_rz(third * 1e30) == ~0ull);
    CHECK(__int2float_rz(0x1ffffff) == 0x1fffffe && __int2float_rn(0x1ffffff) == 0x2000000);
    CHECK(__ll2double_ru((1ll << 53) + 1) == 0x1p53 + 2 && __ull2float_rd(~0ull) == 0x1.fffffep63f);
    CHECK(__double2float_rd(third) == 0x1.555554p-2f && __double2float_ru(third) == 0x1.555556p-2f);
    CHECK(__float_as_int(half_way) == 0x40200000 && __uint_as_float(0xbf800000) == -1);
    CHECK(__double2hiint(third) == 0x3fd55555 && __hiloint2double(0x3fd55555, __double2loint(third)) == third);
    CHECK(__longlong_as_double(__double_as_longlong(third)) == third);
}

__global__ void fast_math(float x) {
    CHECK(near(__sinf(x), sinf(x), 1e-5) && near(__cosf(x), cosf(x), 1e-5) && near(__tanf(x), tanf(x), 1e-5));
    CHECK(near(__expf(x), expf(x), 1e-5) && near(__exp10f(x), exp10f(x), 1e-5) && near(__logf(x), logf(x), 1e-5));
    CHECK(near(__log2f(x), -1, 1e-5) && near(__powf(x, 3), 0.125, 1e-5) && isnan(__powf(-x, 2)));
    CHECK(near(__fdividef(1, x), 2, 1e-6) && __frsqrt_rn(x * x) == 2);
    CHECK(__saturatef(x) == x && __saturatef(-x) == 0 && __saturatef(3 * x) == 1 && __saturatef(x * NAN) == 0);
}

template <class Real> struct Rounded {
    Real x, y, z;
    // The sum, difference, product, quotient, root and fused result, to nearest, to zero, up and down.
    Real results[4][6];
};

#define IN_MODE(prefix, fused, mode) \
    { \
        prefix##add_##mode(x, y), prefix##sub_##mode(x, y), prefix##mul_##mode(x, y), prefix##div_##mode(x, y), \
            prefix##sqrt_##mode(x), fused##_##mode(x, y, z) \
    }
#define ROUND_EACH_WAY(Real, prefix, fused) \
    __global__ void round_each_way(Rounded<Real>* cases) { \
        const Real x = cases[blockIdx.x].x, y = cases[blockIdx.x].y, z = cases[blockIdx.x].z; \
        cases[blockIdx.x] = {x, y, z, {IN_MODE(prefix, fused, rn), IN_MODE(prefix, fused, rz), \
                                       IN_MODE(prefix, fused, ru), IN_MODE(prefix, fused, rd)}}; \
    }
ROUND_EACH_WAY(float, __f, __fmaf)
ROUND_EACH_WAY(double, __d, __fma)

template <class Real> void directed_rounding() {
    using Limits = std::numeric_limits<Real>;
    const Real values[] = {0, 1, -1, 3, Real(0.1), Real(-7.3), Real(1e-20), Limits::max(), -Limits::min(),
                           3 * Limits::denorm_min(), Limits::infinity()};
    std::vector<Rounded<Real>> cases;
    for (Real x : values) {
        for (Real y : values) {
            for (Real z : {Real(-0.3), Limits::denorm_min(), -x * y}) cases.push_back({x, y, z, {}});
        }
    }
    DeviceArray<Rounded<Real>> on_device(cases);
    round_each_way<<<cases.size(), 1>>>(on_device.data);
    const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
    for (const Rounded<Real>& found : on_device.read()) {
        for (int mode = 0; mode < 4; mode++) {
            fesetround(modes[mode]);
            const volatile Real x = found.x, y = found.y, z = found.z;
            const volatile Real expected[] = {x + y, x - y, x * y, x / y, std::sqrt(x), std::fma(x, y, z)};
            fesetround(FE_TONEAREST);
            for (int index = 0; index < 6; index++) {
                const Real result = found.results[mode][index], wanted = expected[index];
                CHECK(std::isnan(wanted) ? std::isnan(result) : !memcmp(&result, &wanted, sizeof result));
            }
        }
    }
}

__constant__ int constant;

__global__ void memory(const int4* in, float2* out) {
    CHECK(__ldg(in).w == 4 && __ldg(&in->y) == 2 && __ldcg(in).z == 3 && __ldcs(&in->x) == 1 && __ldcv(&in->y) == 2);
    __stcg(out, make_float2(1, 2));
    __stwt(&out->y, 3.0f);
    CHECK(__ldcg(out).x == 1 && out->y == 3);

    __shared__ int shared;
    int local;
    CHECK(__isGlobal(in) && __isShared(&shared) && __isLocal(&local) && __isConstant(&constant));
    CHECK(!__isShared(in) && !__isGlobal(&shared) && !__isGlobal(&local));
    CHECK(__cvta_shared_to_generic(__cvta_generic_to_shared(&shared)) == &shared);

    const long long start = clock64();
    __nanosleep(100);
    while (clock64() - start < 1000) {}
}

int main() {
    integers<<<1, 1>>>(0x12345678);
    simd<<<1, 1>>>(0x7f80ff05, 0x01ff0203);
    casts<<<1, 1>>>(2.5f, 1.0 / 3);
    fast_math<<<1, 1>>>(0.5f);
    directed_rounding<float>();
    directed_rounding<double>();
    DeviceArray<int4> in(std::vector<int4>{{1, 2, 3, 4}});
    DeviceArray<float2> out(1);
    memory<<<1, 1>>>(in.data, out.data);
    return finish();
}
