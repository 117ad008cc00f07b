// cuRAND's device API, for its default generator and Philox.
#pragma once

#include "cuda_runtime.h"
#include "gridstep/random/philox.h"
#include "gridstep/random/xorwow.h"
#include <math.h>

namespace __gridstep {
// Normal numbers come in pairs, of which the second is kept for the next call.
template <class Engine> struct random_state {
    Engine engine;
    int has_float, has_double;
    float spare_float;
    double spare_double;
};
} // namespace __gridstep

struct curandStateXORWOW : __gridstep::random_state<__gridstep::xorwow> {};
struct curandStatePhilox4_32_10 : __gridstep::random_state<__gridstep::philox> {};
typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

#define __GRIDSTEP_RANDOM template <class Engine> __GRIDSTEP_BOTH
#define __GRIDSTEP_STATE __gridstep::random_state<Engine>* state

__GRIDSTEP_RANDOM void skipahead(unsigned long long count, __GRIDSTEP_STATE) { state->engine.skip(count); }
__GRIDSTEP_RANDOM void skipahead_sequence(unsigned long long count, __GRIDSTEP_STATE) { state->engine.skip_sequences(count); }
__GRIDSTEP_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                                   __GRIDSTEP_STATE) {
    Engine engine;
    engine.seed(seed);
    engine.skip_sequences(sequence);
    engine.skip(offset);
    *state = {engine, 0, 0, 0, 0};
}

__GRIDSTEP_RANDOM unsigned curand(__GRIDSTEP_STATE) { return state->engine.next(); }

// These exclude 0 and include 1.
__GRIDSTEP_RANDOM float curand_uniform(__GRIDSTEP_STATE) { return (float(curand(state)) + 0.5f) / 4294967296.f; }
__GRIDSTEP_RANDOM double __gridstep_uniform_53_bits(__GRIDSTEP_STATE) {
    const unsigned long long low = curand(state), high = curand(state);
    return (double(low ^ high << 21) + 0.5) / 9007199254740992.;
}
__GRIDSTEP_BOTH double curand_uniform_double(curandStateXORWOW* state) { return __gridstep_uniform_53_bits(state); }
// cuRAND spends only one of Philox's words on this.
__GRIDSTEP_BOTH double curand_uniform_double(curandStatePhilox4_32_10* state) {
    return (double(curand(state)) + 1) / 4294967296.;
}

// By the Box-Muller transform.
__GRIDSTEP_RANDOM float2 curand_normal2(__GRIDSTEP_STATE) {
    const float radius = sqrtf(-2 * logf(curand_uniform(state))), angle = float(2 * M_PI) * curand_uniform(state);
    return {radius * sinf(angle), radius * cosf(angle)};
}
__GRIDSTEP_RANDOM double2 curand_normal2_double(__GRIDSTEP_STATE) {
    const double radius = sqrt(-2 * log(__gridstep_uniform_53_bits(state)));
    const double angle = 2 * M_PI * __gridstep_uniform_53_bits(state);
    return {radius * sin(angle), radius * cos(angle)};
}

#define __GRIDSTEP_NORMAL(Real, suffix) \
    __GRIDSTEP_RANDOM Real curand_normal##suffix(__GRIDSTEP_STATE) { \
        if (!(state->has_##Real ^= 1)) return state->spare_##Real; \
        const Real##2 pair = curand_normal2##suffix(state); \
        state->spare_##Real = pair.y; \
        return pair.x; \
    } \
    __GRIDSTEP_RANDOM Real curand_log_normal##suffix(__GRIDSTEP_STATE, Real mean, Real deviation) { \
        return exp(mean + deviation * curand_normal##suffix(state)); \
    }
__GRIDSTEP_NORMAL(float, )
__GRIDSTEP_NORMAL(double, _double)

__GRIDSTEP_BOTH uint4 curand4(curandStatePhilox4_32_10* state) {
    return {curand(state), curand(state), curand(state), curand(state)};
}
__GRIDSTEP_BOTH float4 curand_uniform4(curandStatePhilox4_32_10* state) {
    return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}
__GRIDSTEP_BOTH double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
    return {__gridstep_uniform_53_bits(state), __gridstep_uniform_53_bits(state)};
}
__GRIDSTEP_BOTH float4 curand_normal4(curandStatePhilox4_32_10* state) {
    const float2 first = curand_normal2(state), second = curand_normal2(state);
    return {first.x, first.y, second.x, second.y};
}

#undef __GRIDSTEP_NORMAL
#undef __GRIDSTEP_STATE
#undef __GRIDSTEP_RANDOM
