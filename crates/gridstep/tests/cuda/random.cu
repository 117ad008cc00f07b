// cuRAND's device API. The numbers are those of cuRAND itself, in CUDA 13.0.
#include "check.h"
#include <curand.h>
#include <curand_kernel.h>

__global__ void seed(curandState* states) { curand_init(1234, threadIdx.x, 0, &states[threadIdx.x]); }

__global__ void draw(const curandState* states) {
    const float uniform[] = {0.145468, 0.820181, 0.550399, 0.294830, 0.914733};
    const float normal[] = {2.561947, -2.603156, 0.438303, 2.127093, -1.022666, 1.828078, 3.916651, -0.124272, 0.702847, 0.209629};
    curandState state = states[threadIdx.x], again = state;
    CHECK(near(curand_uniform(&state), uniform[threadIdx.x], 1e-5));
    for (int turn = 0; turn < 2; turn++) CHECK(near(1 + 2 * curand_normal(&again), normal[2 * threadIdx.x + turn], 1e-4));

    curandStatePhilox4_32_10_t philox;
    curand_init(1234, 1, 0, &philox);
    const float4 four = curand_uniform4(&philox);
    CHECK(near(four.x, 0.816736, 1e-5) && near(four.w, 0.058918, 1e-4));
}

template <class State> __global__ void skip() {
    State stepped, skipped;
    curand_init(7, 2, 0, &stepped);
    curand_init(7, 2, 201, &skipped);
    for (int turn = 0; turn < 201; turn++) curand(&stepped);
    CHECK(curand(&stepped) == curand(&skipped));
    const double uniform = curand_uniform_double(&stepped);
    CHECK(uniform > 0 && uniform <= 1 && fabs(curand_normal_double(&stepped)) < 6);
}

template <class State> __global__ void doubles(double uniform, double normal, double second_normal) {
    State state;
    curand_init(99, 3, 5, &state);
    State again = state;
    CHECK(fabs(curand_uniform_double(&state) - uniform) < 1e-15);
    CHECK(fabs(curand_normal_double(&again) - normal) < 1e-12 && fabs(curand_normal_double(&again) - second_normal) < 1e-12);
}

int main() {
    DeviceArray<curandState> states(5);
    seed<<<1, 5>>>(states.data);
    draw<<<1, 5>>>(states.data);
    skip<curandState><<<1, 1>>>();
    skip<curandStatePhilox4_32_10_t><<<1, 1>>>();
    doubles<curandState><<<1, 1>>>(0.80075459338998689, -0.655529816367202, -0.121169996917283);
    doubles<curandStatePhilox4_32_10_t><<<1, 1>>>(0.62447533244267106, -0.120219175800589, 0.72008492488667);
    return finish();
}
