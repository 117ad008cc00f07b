// Conversions with a chosen rounding, and reinterpretations of bits.
#pragma once

#include "integer.h"
#include "primitives.h"

namespace __gridstep {
// What the hardware makes of a NaN: zero from a float to 32 bits, else the top bit alone. The primitive gives zero.
template <class To, class From> __GRIDSTEP_DEVICE only_if<std::is_integral<To>::value, To> with_nan(To to, From from) {
    using Bits = typename std::make_unsigned<To>::type;
    return to | Bits(from != from && (sizeof(To) == 8 || sizeof(From) == 8)) << (8 * sizeof(To) - 1);
}
template <class To, class From> __GRIDSTEP_DEVICE only_if<!std::is_integral<To>::value, To> with_nan(To to, From) {
    return to;
}
} // namespace __gridstep

#define __GRIDSTEP_CAST(From, To, name, primitive) \
    __GRIDSTEP_PRIMITIVE To primitive(From); \
    __GRIDSTEP_DEVICE To name(From x) { return __gridstep::with_nan(primitive(x), x); }
#define __GRIDSTEP_CASTS(From, To, name, target) \
    __GRIDSTEP_CAST(From, To, name##_rn, __gridstep_convert_##target##_rte) \
    __GRIDSTEP_CAST(From, To, name##_rz, __gridstep_convert_##target##_rtz) \
    __GRIDSTEP_CAST(From, To, name##_ru, __gridstep_convert_##target##_rtp) \
    __GRIDSTEP_CAST(From, To, name##_rd, __gridstep_convert_##target##_rtn)
#define __GRIDSTEP_CASTS_OF(Integer, name, target) \
    __GRIDSTEP_CASTS(float, Integer, __float2##name, target##_sat) \
    __GRIDSTEP_CASTS(double, Integer, __double2##name, target##_sat) \
    __GRIDSTEP_CASTS(Integer, float, __##name##2float, float) \
    __GRIDSTEP_CASTS(Integer, double, __##name##2double, double)

__GRIDSTEP_CASTS_OF(int, int, int)
__GRIDSTEP_CASTS_OF(unsigned, uint, uint)
__GRIDSTEP_CASTS_OF(long long, ll, long)
__GRIDSTEP_CASTS_OF(unsigned long long, ull, ulong)
__GRIDSTEP_CASTS(double, float, __double2float, float)
#undef __GRIDSTEP_CASTS_OF
#undef __GRIDSTEP_CASTS
#undef __GRIDSTEP_CAST

__GRIDSTEP_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__GRIDSTEP_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__GRIDSTEP_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__GRIDSTEP_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__GRIDSTEP_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__GRIDSTEP_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__GRIDSTEP_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
__GRIDSTEP_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
__GRIDSTEP_DEVICE double __hiloint2double(int high, int low) {
    return __longlong_as_double(__gridstep::joined(high, low));
}
