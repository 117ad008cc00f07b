// Arithmetic and comparisons of a 16-bit type and its pair. See family.h.
//
// A float has more than twice their digits, so rounding its sum, product or quotient again does no harm.

namespace __gridstep {
__GRIDSTEP_BOTH __GRIDSTEP_ONE in_unit_range(__GRIDSTEP_ONE x) {
    const float value = x.__value();
    return __GRIDSTEP_ONE::__nearest(value > 1 ? 1 : value > 0 ? value : 0);
}
// Orders the numbers, with -0 below +0.
__GRIDSTEP_BOTH int place_in_order(__GRIDSTEP_ONE x) { return (x.__x & 0x7fff) ^ -(x.__x >> 15); }
} // namespace __gridstep

// Each defines a function of single values as `result`, and one of pairs that applies it to both parts.
#define __GRIDSTEP_OF_ONE(name, pair_name, result) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE name(__GRIDSTEP_ONE a) { return result; } \
    __GRIDSTEP_BOTH __GRIDSTEP_TWO pair_name(__GRIDSTEP_TWO a) { return {name(a.x), name(a.y)}; }
#define __GRIDSTEP_OF_TWO(name, pair_name, result) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE name(__GRIDSTEP_ONE a, __GRIDSTEP_ONE b) { return result; } \
    __GRIDSTEP_BOTH __GRIDSTEP_TWO pair_name(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { \
        return {name(a.x, b.x), name(a.y, b.y)}; \
    }
#define __GRIDSTEP_OF_THREE(name, pair_name, result) \
    __GRIDSTEP_BOTH __GRIDSTEP_ONE name(__GRIDSTEP_ONE a, __GRIDSTEP_ONE b, __GRIDSTEP_ONE c) { return result; } \
    __GRIDSTEP_BOTH __GRIDSTEP_TWO pair_name(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b, __GRIDSTEP_TWO c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; \
    }

#define __GRIDSTEP_OPERATION(name, operation) \
    __GRIDSTEP_OF_TWO(name, name##2, __GRIDSTEP_ONE::__nearest(a.__value() operation b.__value())) \
    __GRIDSTEP_OF_TWO(name##_rn, name##2_rn, name(a, b)) \
    __GRIDSTEP_OF_TWO(name##_sat, name##2_sat, __gridstep::in_unit_range(name(a, b)))
__GRIDSTEP_OPERATION(__hadd, +) __GRIDSTEP_OPERATION(__hsub, -) __GRIDSTEP_OPERATION(__hmul, *)
__GRIDSTEP_OF_TWO(__hdiv, __h2div, __GRIDSTEP_ONE::__nearest(a.__value() / b.__value()))
__GRIDSTEP_OF_ONE(__hneg, __hneg2, __GRIDSTEP_ONE::__nearest(-a.__value()))
__GRIDSTEP_OF_ONE(__habs, __habs2, __GRIDSTEP_ONE::__nearest(fabsf(a.__value())))

__GRIDSTEP_BOTH bool __hisnan(__GRIDSTEP_ONE a) { return a.__value() != a.__value(); }
__GRIDSTEP_BOTH int __hisinf(__GRIDSTEP_ONE a) { return (a.__value() == INFINITY) - (a.__value() == -INFINITY); }
__GRIDSTEP_BOTH __GRIDSTEP_TWO __hisnan2(__GRIDSTEP_TWO a) {
    return __GRIDSTEP_NAMED(__floats2, 2_rn)(__hisnan(a.x), __hisnan(a.y));
}

// A NaN loses to a number, unless the name ends in `_nan`.
#define __GRIDSTEP_EXTREME(name, beats) \
    __GRIDSTEP_OF_TWO(name, name##2, __GRIDSTEP_ONE::__nearest(__gridstep::chosen( \
        int(__hisnan(b)) | (int(!__hisnan(a)) & (__gridstep::place_in_order(a) beats __gridstep::place_in_order(b))), \
        a.__value(), b.__value()))) \
    __GRIDSTEP_OF_TWO(name##_nan, name##2_nan, __GRIDSTEP_ONE::__of_bits(__gridstep::chosen( \
        int(__hisnan(a)) | __hisnan(b), __gridstep::narrow_nan, name(a, b).__x)))
__GRIDSTEP_EXTREME(__hmin, <) __GRIDSTEP_EXTREME(__hmax, >)

__GRIDSTEP_OF_THREE(__hfma, __hfma2,
                    __GRIDSTEP_ONE::__nearest(__gridstep::fused_to_odd(a.__value(), b.__value(), c.__value())))
__GRIDSTEP_OF_THREE(__hfma_sat, __hfma2_sat, __gridstep::in_unit_range(__hfma(a, b, c)))
__GRIDSTEP_OF_THREE(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), __GRIDSTEP_ONE::__of_bits(0)))

// a * b + c, of complex numbers.
__GRIDSTEP_BOTH __GRIDSTEP_TWO __hcmadd(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b, __GRIDSTEP_TWO c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

// Of pairs, a comparison gives 1.0 or 0.0 a part, a mask, or whether it holds for both.
#define __GRIDSTEP_COMPARISON(name, result) \
    __GRIDSTEP_BOTH bool __h##name(__GRIDSTEP_ONE left, __GRIDSTEP_ONE right) { \
        const float a = left.__value(), b = right.__value(); \
        return result; \
    } \
    __GRIDSTEP_BOTH __GRIDSTEP_TWO __h##name##2(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { \
        return __GRIDSTEP_NAMED(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y)); \
    } \
    __GRIDSTEP_BOTH unsigned __h##name##2_mask(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; \
    } \
    __GRIDSTEP_BOTH bool __hb##name##2(__GRIDSTEP_TWO a, __GRIDSTEP_TWO b) { return __h##name##2_mask(a, b) == ~0u; }
__GRIDSTEP_COMPARISON(eq, a == b) __GRIDSTEP_COMPARISON(equ, !((a < b) | (a > b)))
__GRIDSTEP_COMPARISON(ne, (a < b) | (a > b)) __GRIDSTEP_COMPARISON(neu, a != b)
__GRIDSTEP_COMPARISON(lt, a < b) __GRIDSTEP_COMPARISON(ltu, !(a >= b))
__GRIDSTEP_COMPARISON(le, a <= b) __GRIDSTEP_COMPARISON(leu, !(a > b))
__GRIDSTEP_COMPARISON(gt, a > b) __GRIDSTEP_COMPARISON(gtu, !(a <= b))
__GRIDSTEP_COMPARISON(ge, a >= b) __GRIDSTEP_COMPARISON(geu, !(a < b))

#define __GRIDSTEP_INFIX(Type, symbol, name) \
    __GRIDSTEP_BOTH Type operator symbol(const Type& a, const Type& b) { return name(a, b); } \
    __GRIDSTEP_BOTH Type& operator symbol##=(Type& a, const Type& b) { return a = name(a, b); }
#define __GRIDSTEP_STEP(Type, symbol, operation, one) \
    __GRIDSTEP_BOTH Type& operator symbol(Type& a) { return a operation one; } \
    __GRIDSTEP_BOTH Type operator symbol(Type& a, int) { \
        const Type before = a; \
        a operation one; \
        return before; \
    }
#define __GRIDSTEP_RELATION(Type, symbol, name) \
    __GRIDSTEP_BOTH bool operator symbol(const Type& a, const Type& b) { return name(a, b); }
#define __GRIDSTEP_ALL_OPERATORS(Type, two, divide, compare, one) \
    __GRIDSTEP_INFIX(Type, +, __hadd##two) __GRIDSTEP_INFIX(Type, -, __hsub##two) \
    __GRIDSTEP_INFIX(Type, *, __hmul##two) __GRIDSTEP_INFIX(Type, /, divide) \
    __GRIDSTEP_STEP(Type, ++, +=, one) __GRIDSTEP_STEP(Type, --, -=, one) \
    __GRIDSTEP_BOTH Type operator+(const Type& a) { return a; } \
    __GRIDSTEP_BOTH Type operator-(const Type& a) { return __hneg##two(a); } \
    __GRIDSTEP_RELATION(Type, ==, compare##eq##two) __GRIDSTEP_RELATION(Type, !=, compare##neu##two) \
    __GRIDSTEP_RELATION(Type, <, compare##lt##two) __GRIDSTEP_RELATION(Type, <=, compare##le##two) \
    __GRIDSTEP_RELATION(Type, >, compare##gt##two) __GRIDSTEP_RELATION(Type, >=, compare##ge##two)
#ifdef __GRIDSTEP_OPERATORS
__GRIDSTEP_ALL_OPERATORS(__GRIDSTEP_ONE, , __hdiv, __h, __GRIDSTEP_ONE::__nearest(1))
#endif
#ifdef __GRIDSTEP_PAIR_OPERATORS
__GRIDSTEP_ALL_OPERATORS(__GRIDSTEP_TWO, 2, __h2div, __hb, __GRIDSTEP_NAMED(__float2, 2_rn)(1))
#endif

#undef __GRIDSTEP_ALL_OPERATORS
#undef __GRIDSTEP_RELATION
#undef __GRIDSTEP_STEP
#undef __GRIDSTEP_INFIX
#undef __GRIDSTEP_COMPARISON
#undef __GRIDSTEP_EXTREME
#undef __GRIDSTEP_OPERATION
#undef __GRIDSTEP_OF_THREE
#undef __GRIDSTEP_OF_TWO
#undef __GRIDSTEP_OF_ONE
