// The two 8-bit floating-point formats, as single values. They only store: all arithmetic is done in a wider type.
#ifndef __CUDA_FP8_H__
#define __CUDA_FP8_H__

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
#define __CUDA_FP8_TYPES_EXIST__

__GRIDSTEP_BOTH __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                                          __nv_fp8_interpretation_t format) {
    const bool is_e4m3 = format == __NV_E4M3;
    const int fraction_bits = is_e4m3 ? 3 : 2, least_exponent = is_e4m3 ? -6 : -14, largest = is_e4m3 ? 0x7e : 0x7b;
    const double size = fmin(fabs(x), 1e6);
    const int exponent = ilogb(fmax(size, ldexp(1.0, least_exponent)));
    const int code = ((exponent - least_exponent) << fraction_bits) + int(rint(ldexp(size, fraction_bits - exponent)));
    // What follows the largest number is NaN in E4M3 and infinity in E5M2.
    const int limit = largest + (saturation == __NV_NOSAT), sign = __gridstep::bit_cast<long long>(x) >> 56 & 0x80;
    return __nv_fp8_storage_t(x != x ? 0x7f : sign | (code < limit ? code : limit));
}

__GRIDSTEP_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                         __nv_fp8_interpretation_t format) {
    return __nv_cvt_double_to_fp8(x, saturation, format);
}

__GRIDSTEP_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits, __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2) return __float2half(__half2float(__ushort_as_half(bits << 8)));
    // Read as a half with a leading zero in its exponent, it is 256 times too small.
    const float small = __half2float(__ushort_as_half((bits & 0x80) << 8 | (bits & 0x7f) << 7));
    return __float2half((bits & 0x7f) == 0x7f ? NAN : small * 256);
}

#define __GRIDSTEP_FP8(Type, format) \
    struct Type { \
        __nv_fp8_storage_t __x; \
        Type() = default; \
        __GRIDSTEP_BOTH explicit Type(__half x) : Type(x.__value()) {} \
        __GRIDSTEP_BOTH explicit Type(__nv_bfloat16 x) : Type(x.__value()) {} \
        __GRIDSTEP_BOTH explicit Type(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {} \
        __GRIDSTEP_BOTH explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, format); } \
        __GRIDSTEP_BOTH explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); } \
        __GRIDSTEP_BOTH explicit operator float() const { return __half2float(operator __half()); } \
        __GRIDSTEP_BOTH explicit operator double() const { return float(*this); } \
        __GRIDSTEP_BOTH explicit operator bool() const { return (__x & 0x7f) != 0; } \
        template <class Integer, __gridstep::only_if<std::is_integral<Integer>::value, int> = 0> \
        __GRIDSTEP_BOTH explicit operator Integer() const { \
            return __gridstep::saturated_integer<Integer>(truncf(float(*this))); \
        } \
    };
__GRIDSTEP_FP8(__nv_fp8_e4m3, __NV_E4M3)
__GRIDSTEP_FP8(__nv_fp8_e5m2, __NV_E5M2)
#undef __GRIDSTEP_FP8
#endif

#endif
