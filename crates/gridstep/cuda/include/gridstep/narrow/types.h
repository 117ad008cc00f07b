// A 16-bit type and its pair. See family.h.

#define __GRIDSTEP_FROM(Number) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE(Number x) : __x(__GRIDSTEP_FORMAT::nearest(__gridstep::rounded_to_odd(x))) {} \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE& operator=(Number x) { \
        __x = __GRIDSTEP_ONE(x).__x; \
        return *this; \
    }
#define __GRIDSTEP_TO(Integer) \
    __GRIDSTEP_BOTH operator Integer() const { return __gridstep::saturated_integer<Integer>(truncf(__value())); }

struct alignas(2) __GRIDSTEP_ONE {
    unsigned short __x;

    __GRIDSTEP_ONE() = default;
    __GRIDSTEP_BOTH constexpr __GRIDSTEP_ONE(const __GRIDSTEP_ONE_RAW& raw) : __x(raw.x) {}
    __GRIDSTEP_BOTH __GRIDSTEP_ONE& operator=(const __GRIDSTEP_ONE_RAW& raw) {
        __x = raw.x;
        return *this;
    }
    __GRIDSTEP_BOTH void operator=(const __GRIDSTEP_ONE_RAW& raw) volatile { __x = raw.x; }
    __GRIDSTEP_BOTH operator __GRIDSTEP_ONE_RAW() const { return {__x}; }
    __GRIDSTEP_BOTH operator __GRIDSTEP_ONE_RAW() const volatile { return {__x}; }

    __GRIDSTEP_BOTH float __value() const { return __GRIDSTEP_FORMAT::widened(__x); }
    __GRIDSTEP_BOTH static __GRIDSTEP_ONE __of_bits(unsigned short bits) { return __GRIDSTEP_ONE_RAW{bits}; }
    __GRIDSTEP_BOTH static __GRIDSTEP_ONE __nearest(float x) { return __of_bits(__GRIDSTEP_FORMAT::nearest(x)); }

#ifdef __GRIDSTEP_IMPLICIT
    __GRIDSTEP_FROM(float) __GRIDSTEP_FROM(double) __GRIDSTEP_FROM(short) __GRIDSTEP_FROM(unsigned short)
    __GRIDSTEP_FROM(int) __GRIDSTEP_FROM(unsigned) __GRIDSTEP_FROM(long) __GRIDSTEP_FROM(unsigned long)
    __GRIDSTEP_FROM(long long) __GRIDSTEP_FROM(unsigned long long)

    // From the other 16-bit type.
    template <class Other, class = decltype(&Other::__value)>
    __GRIDSTEP_BOTH explicit __GRIDSTEP_ONE(const Other& x) : __x(__GRIDSTEP_FORMAT::nearest(x.__value())) {}

    __GRIDSTEP_BOTH operator float() const { return __value(); }
    __GRIDSTEP_BOTH constexpr operator bool() const { return (__x & 0x7fff) != 0; }
    __GRIDSTEP_TO(char) __GRIDSTEP_TO(signed char) __GRIDSTEP_TO(unsigned char) __GRIDSTEP_TO(short)
    __GRIDSTEP_TO(unsigned short) __GRIDSTEP_TO(int) __GRIDSTEP_TO(unsigned) __GRIDSTEP_TO(long)
    __GRIDSTEP_TO(unsigned long) __GRIDSTEP_TO(long long) __GRIDSTEP_TO(unsigned long long)
#endif
};

#undef __GRIDSTEP_TO
#undef __GRIDSTEP_FROM

struct alignas(4) __GRIDSTEP_TWO {
    __GRIDSTEP_ONE x, y;

    __GRIDSTEP_TWO() = default;
    __GRIDSTEP_BOTH constexpr __GRIDSTEP_TWO(const __GRIDSTEP_ONE& low, const __GRIDSTEP_ONE& high) : x(low), y(high) {}
    __GRIDSTEP_BOTH __GRIDSTEP_TWO(const __GRIDSTEP_TWO_RAW& raw)
        : x(__GRIDSTEP_ONE_RAW{raw.x}), y(__GRIDSTEP_ONE_RAW{raw.y}) {}
    __GRIDSTEP_BOTH operator __GRIDSTEP_TWO_RAW() const { return {x.__x, y.__x}; }
};
