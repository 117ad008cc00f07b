// Built-ins whose results are exact, or are rounded here to a precision that any device reaches.
#pragma OPENCL FP_CONTRACT OFF
#define I get_global_id(0)
#define MIX(value) (hash = hash * 31 + (value))

#define INTEGERS(name, T, U) \
    kernel void name(global T *data) { \
        T a = data[I], b = a.yzwx, c = a.zwxy; \
        U hash = abs(a); \
        MIX(abs_diff(a >> 1, b >> 1)); \
        T results[] = {add_sat(a, b), sub_sat(a, b), hadd(a, b), rhadd(a, b), clz(a >> c), popcount(a), rotate(a, b), \
                       mul_hi(a, b), mad_hi(a, b, c), mad_sat(a, b >> 5, c), min(a, b), max(a, b.x), \
                       clamp(a, min(b, c), max(b, c)), bitselect(a, b, c), select(a, b, c), shuffle2(a, b, abs(c))}; \
        for (int k = 0; k < 16; k++) hash = hash * (U)31 + as_##U(results[k]); \
        data[I] = as_##T(hash); \
    }
#undef MIX
#define MIX(value) (hash += (value))
// run: chars 64 64 random:64
INTEGERS(chars, char4, uchar4)
// run: ushorts 64 64 random:128
INTEGERS(ushorts, ushort4, ushort4)
// run: ints 64 64 random:256
INTEGERS(ints, int4, uint4)
// run: ulongs 64 64 random:512
INTEGERS(ulongs, ulong4, ulong4)
#undef MIX
#define MIX(value) (hash = hash * 31 + (value))

// run: widening 64 64 random:128
kernel void widening(global int2 *data) {
    int2 v = data[I];
    data[I] = as_int2(upsample(v.x, (uint)v.y)) + mad24(v >> 12, v.yx >> 20, v) + upsample((short)v.x, (ushort)v.y) + any(v) + 2 * all(v);
}

// run: conversions 128 64 floats:128 random:128
kernel void conversions(global float *reals, global int *data) {
    float x = reals[I] * 37.25f;
    int n = data[I];
    uint hash = convert_int(x);
    MIX(convert_int_rte(x)), MIX(convert_int_rtp(x)), MIX(convert_int_rtn(x)), MIX(convert_uchar_sat_rte(x));
    MIX(convert_char_sat(n >> 22)), MIX(convert_ushort_sat(n >> 14)), MIX(convert_uint_sat(x * 1e7f));
    MIX(as_uint(convert_float(n))), MIX(convert_int4(convert_float4((short4)(n, 1, 2, 3))).x);
    data[I] = hash;
}

// run: exact_math 128 64 floats:128
kernel void exact_math(global float *data) {
    float x = data[I] * 1.5f, y = 2.25f - x / 4, whole;
    int exponent;
    float results[] = {fabs(x), floor(x), ceil(x), trunc(x), rint(x), round(x), fmin(x, y), fmax(x, y), fdim(x, y),
                       copysign(x, y), fmod(x, 1.25f), remainder(x, 1.25f), fma(x, y, 0.1f), ldexp(x, 3), sign(x),
                       step(y, x), clamp(x, -1.0f, 2.0f), mix(x, y, 0.25f), nextafter(x, y), maxmag(x, y), minmag(x, y),
                       fract(x, &whole), whole, modf(y, &whole), whole, frexp(x, &exponent), exponent,
                       dot((float2)(x, y), (float2)(2, 4)), cross((float3)(x, y, 1), (float3)(1, 2, 4)).z};
    uint hash = isless(x, y) + 2 * isnan(x / x) + 4 * isinf(1 / x) + 8 * signbit(x) + 16 * isnormal(x);
    for (int k = 0; k < sizeof results / sizeof *results; k++) MIX(as_uint(results[k] + 0.0f));
    data[I] = as_float(hash);
}

// run: everyday_math 24 24 zero:24
kernel void everyday_math(global uint *out) {
    double x = 0.07 + I / 26.0, c;
    double results[] = {sin(x), cos(x), tan(x), asin(x), acos(x), atan2(x, 2), sinh(x), tanh(x), exp(x), exp2(x), exp10(x),
                        expm1(x), log(x), log2(x), log10(x), log1p(x), pow(x, 1.7), pown(x, 3), sqrt(x), rsqrt(x), cbrt(x),
                        hypot(x, 2), erf(x), tgamma(x), sincos(x, &c), c, sinpi(x), degrees(x), radians(x),
                        smoothstep(0, 1, x), length((double3)(x, 1, 2)), distance((double2)x, (double2)(3, 4)),
                        normalize((double4)(x, 1, 2, 3)).x};
    uint hash = 0;
    for (int k = 0; k < sizeof results / sizeof *results; k++) MIX(convert_int_rte(results[k] * 99991));
    out[I] = hash;
}

// run: loads_and_stores 16 16 floats:128 zero:64 zero:64
kernel void loads_and_stores(global float *in, global float *out, global half *halves) {
    vstore3(vload3(I, in + 1) + vload8(I, in).s567, I, out + 2);
    vstore_half4_rtz(vload4(I, in) / 3, 2 * I, halves);
    vstorea_half3(vload_half4(2 * I, halves).wzy * 1001, 2 * I + 1, halves);
}

// run: strided_copies 32 16 iota:128 zero:128
kernel void strided_copies(global int2 *in, global int2 *out) {
    local int2 tile[16];
    event_t events[2] = {async_work_group_strided_copy(tile, in + get_group_id(0), 8, 4, 0), async_work_group_copy(tile + 8, in + 40, 8, 0)};
    wait_group_events(2, events);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[get_local_id(0)] *= 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    events[0] = async_work_group_strided_copy(out + get_group_id(0), tile, 16, 2, 0);
    wait_group_events(1, events);
}

// run: samplers 8x4 4x4 image:4:4:r image:8:4:w
kernel void samplers(read_only image2d_t in, write_only image2d_t out) {
    const sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    const sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = convert_float2(at) * 0.75f - 1;
    float4 colour = read_imagef(in, blend, place) + read_imagef(in, repeat, place / 4) + read_imagef(in, at % get_image_dim(in));
    write_imagef(out, at, colour * get_image_height(out) + (get_image_channel_order(in) == CLK_RGBA));
}

// run: quotients_and_signs 64 64 floats:64 zero:256
kernel void quotients_and_signs(global const float *in, global int4 *out) {
    int i = get_global_id(0), sign;
    int2 quotient;
    float2 rest = remquo((float2)(in[i] * 9, -in[i]), (float2)(0.5f, 1.5f), &quotient);
    lgamma_r(in[i] + 0.125f, &sign);
    out[i] = (int4)(quotient % 8, (int)(16 * (rest.x + 4 * rest.y)), sign);
}
