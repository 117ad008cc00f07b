// Loads and stores with cache hints, and the address spaces of pointers.
#pragma once

#include "primitives.h"

namespace __gridstep {

template <size_t Bytes> struct word_of {
    typedef unsigned type __attribute__((ext_vector_type(Bytes / 4)));
};
template <> struct word_of<1> { using type = unsigned char; };
template <> struct word_of<2> { using type = unsigned short; };
template <> struct word_of<4> { using type = unsigned; };
template <> struct word_of<8> { using type = unsigned long long; };

// Accesses that pass the cache of their own multiprocessor. Being volatile, they count as relaxed atomics.
template <class Value> __GRIDSTEP_DEVICE Value load_coherent(const Value* address) {
    using Word = typename word_of<sizeof(Value)>::type;
    const Word word = *reinterpret_cast<const volatile Word*>(address);
    return __builtin_bit_cast(Value, word);
}
template <class Value> __GRIDSTEP_DEVICE void store_coherent(Value* address, Value value) {
    using Word = typename word_of<sizeof(Value)>::type;
    *reinterpret_cast<volatile Word*>(address) = __builtin_bit_cast(Word, value);
}

} // namespace __gridstep

// Overloads and not templates, since programs add templates of these names for their own types.
// It stays defined, for the 16-bit types.
#define __GRIDSTEP_CACHE_HINTS(Type) \
    __GRIDSTEP_DEVICE Type __ldg(const Type* address) { return *address; } \
    __GRIDSTEP_DEVICE Type __ldca(const Type* address) { return *address; } \
    __GRIDSTEP_DEVICE Type __ldcs(const Type* address) { return *address; } \
    __GRIDSTEP_DEVICE Type __ldlu(const Type* address) { return *address; } \
    __GRIDSTEP_DEVICE Type __ldcg(const Type* address) { return __gridstep::load_coherent(address); } \
    __GRIDSTEP_DEVICE Type __ldcv(const Type* address) { return __gridstep::load_coherent(address); } \
    __GRIDSTEP_DEVICE void __stwb(Type* address, Type value) { *address = value; } \
    __GRIDSTEP_DEVICE void __stcs(Type* address, Type value) { *address = value; } \
    __GRIDSTEP_DEVICE void __stcg(Type* address, Type value) { __gridstep::store_coherent(address, value); } \
    __GRIDSTEP_DEVICE void __stwt(Type* address, Type value) { __gridstep::store_coherent(address, value); }
#define __GRIDSTEP_ON_VECTORS(name) __GRIDSTEP_CACHE_HINTS(name##2) __GRIDSTEP_CACHE_HINTS(name##4)

__GRIDSTEP_EACH_NUMBER(__GRIDSTEP_CACHE_HINTS)
__GRIDSTEP_CACHE_HINTS(char) __GRIDSTEP_CACHE_HINTS(signed char) __GRIDSTEP_CACHE_HINTS(unsigned char)
__GRIDSTEP_CACHE_HINTS(short) __GRIDSTEP_CACHE_HINTS(unsigned short)
__GRIDSTEP_ON_VECTORS(char) __GRIDSTEP_ON_VECTORS(uchar) __GRIDSTEP_ON_VECTORS(short) __GRIDSTEP_ON_VECTORS(ushort)
__GRIDSTEP_ON_VECTORS(int) __GRIDSTEP_ON_VECTORS(uint) __GRIDSTEP_ON_VECTORS(float)
__GRIDSTEP_CACHE_HINTS(longlong2) __GRIDSTEP_CACHE_HINTS(ulonglong2) __GRIDSTEP_CACHE_HINTS(double2)
#undef __GRIDSTEP_ON_VECTORS

__GRIDSTEP_DEVICE unsigned __isGlobal(const void* address) {
    return __gridstep_space_of(address) == __gridstep::global_space;
}
__GRIDSTEP_DEVICE unsigned __isShared(const void* address) {
    return __gridstep_space_of(address) == __gridstep::shared_space;
}
__GRIDSTEP_DEVICE unsigned __isLocal(const void* address) {
    return __gridstep_space_of(address) == __gridstep::local_space;
}
__GRIDSTEP_DEVICE unsigned __isConstant(const void* address) {
    return __gridstep_space_of(address) == __gridstep::constant_space;
}

// An address is the same number in every space.
#define __GRIDSTEP_SPACE(space) \
    __GRIDSTEP_DEVICE size_t __cvta_generic_to_##space(const void* address) { return size_t(address); } \
    __GRIDSTEP_DEVICE void* __cvta_##space##_to_generic(size_t address) { return reinterpret_cast<void*>(address); }
__GRIDSTEP_SPACE(global) __GRIDSTEP_SPACE(shared) __GRIDSTEP_SPACE(constant) __GRIDSTEP_SPACE(local)
#undef __GRIDSTEP_SPACE
