// Conversions to and from a 16-bit type, and the moving of a pair's parts. See family.h.

#define __GRIDSTEP_DIRECTED(Number, name, mode) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE name(Number x) { \
        return __GRIDSTEP_ONE_RAW{__GRIDSTEP_FORMAT::directed(__gridstep::rounded_to_odd(x), __gridstep::mode)}; \
    }
#define __GRIDSTEP_FROM(Number, prefix) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE __GRIDSTEP_NAMED(prefix, _rn)(Number x) { \
        return __GRIDSTEP_ONE::__nearest(__gridstep::rounded_to_odd(x)); \
    } \
    __GRIDSTEP_DIRECTED(Number, __GRIDSTEP_NAMED(prefix, _rz), to_zero) \
    __GRIDSTEP_DIRECTED(Number, __GRIDSTEP_NAMED(prefix, _ru), upward) \
    __GRIDSTEP_DIRECTED(Number, __GRIDSTEP_NAMED(prefix, _rd), downward)
#define __GRIDSTEP_TO(Integer, suffix, whole) \
    __GRIDSTEP_BOTH Integer __GRIDSTEP_NAMED(__, suffix)(__GRIDSTEP_ONE x) { \
        return __gridstep::saturated_integer<Integer>(whole(x.__value())); \
    }
#define __GRIDSTEP_INTEGER(Integer, name) \
    __GRIDSTEP_FROM(Integer, __##name##2) \
    __GRIDSTEP_TO(Integer, 2##name##_rn, rintf) __GRIDSTEP_TO(Integer, 2##name##_rz, truncf) \
    __GRIDSTEP_TO(Integer, 2##name##_ru, ceilf) __GRIDSTEP_TO(Integer, 2##name##_rd, floorf)

__GRIDSTEP_FROM(float, __float2)
__GRIDSTEP_INTEGER(short, short) __GRIDSTEP_INTEGER(unsigned short, ushort)
__GRIDSTEP_INTEGER(int, int) __GRIDSTEP_INTEGER(unsigned, uint)
__GRIDSTEP_INTEGER(long long, ll) __GRIDSTEP_INTEGER(unsigned long long, ull)
__GRIDSTEP_TO(signed char, 2char_rz, truncf) __GRIDSTEP_TO(unsigned char, 2uchar_rz, truncf)

#undef __GRIDSTEP_INTEGER
#undef __GRIDSTEP_TO
#undef __GRIDSTEP_FROM
#undef __GRIDSTEP_DIRECTED

#define __GRIDSTEP_DEFINE(Result, prefix, suffix, ...) \
    __GRIDSTEP_BOTH Result __GRIDSTEP_NAMED(prefix, suffix)(__VA_ARGS__)

__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __float2, , float x) { return __GRIDSTEP_ONE::__nearest(x); }
__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __double2, , double x) {
    return __GRIDSTEP_ONE::__nearest(__gridstep::rounded_to_odd(x));
}
__GRIDSTEP_DEFINE(float, __, 2float, __GRIDSTEP_ONE x) { return x.__value(); }

__GRIDSTEP_DEFINE(short, __, _as_short, __GRIDSTEP_ONE x) { return short(x.__x); }
__GRIDSTEP_DEFINE(unsigned short, __, _as_ushort, __GRIDSTEP_ONE x) { return x.__x; }
__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __short_as_, , short bits) { return __GRIDSTEP_ONE::__of_bits(bits); }
__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __ushort_as_, , unsigned short bits) { return __GRIDSTEP_ONE::__of_bits(bits); }

__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __floats2, 2_rn, float low, float high) {
    return {__GRIDSTEP_ONE::__nearest(low), __GRIDSTEP_ONE::__nearest(high)};
}
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __float2, 2_rn, float x) { return __GRIDSTEP_NAMED(__floats2, 2_rn)(x, x); }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __float22, 2_rn, float2 x) { return __GRIDSTEP_NAMED(__floats2, 2_rn)(x.x, x.y); }
__GRIDSTEP_DEFINE(float2, __, 22float2, __GRIDSTEP_TWO pair) { return {pair.x.__value(), pair.y.__value()}; }
__GRIDSTEP_BOTH float __low2float(__GRIDSTEP_TWO pair) { return pair.x.__value(); }
__GRIDSTEP_BOTH float __high2float(__GRIDSTEP_TWO pair) { return pair.y.__value(); }

__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, make_, 2, __GRIDSTEP_ONE low, __GRIDSTEP_ONE high) { return {low, high}; }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __halves2, 2, __GRIDSTEP_ONE low, __GRIDSTEP_ONE high) { return {low, high}; }
__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __low2, , __GRIDSTEP_TWO pair) { return pair.x; }
__GRIDSTEP_DEFINE(__GRIDSTEP_ONE, __high2, , __GRIDSTEP_TWO pair) { return pair.y; }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __low2, 2, __GRIDSTEP_TWO pair) { return {pair.x, pair.x}; }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __high2, 2, __GRIDSTEP_TWO pair) { return {pair.y, pair.y}; }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __lows2, 2, __GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { return {a.x, b.x}; }
__GRIDSTEP_DEFINE(__GRIDSTEP_TWO, __highs2, 2, __GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { return {a.y, b.y}; }
__GRIDSTEP_BOTH __GRIDSTEP_TWO __lowhigh2highlow(__GRIDSTEP_TWO pair) { return {pair.y, pair.x}; }

#undef __GRIDSTEP_DEFINE
