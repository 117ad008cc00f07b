// Votes, shuffles, matches and reductions within a warp. nvcc needs sm_80 or newer for the reductions.
#include "check.h"

constexpr unsigned full = 0xffffffff;

__global__ void votes() {
    const int lane = (threadIdx.y * blockDim.x + threadIdx.x) % warpSize;
    CHECK(__ballot_sync(full, lane % 4 == 1) == 0x22222222);
    CHECK(__any_sync(full, lane == 9) && !__all_sync(full, lane != 9) && __all_sync(full, 2));
    CHECK(__uni_sync(full, 0) && !__uni_sync(full, lane < 3));
    CHECK(__activemask() >> lane & 1);
}

__global__ void shuffles() {
    const int lane = threadIdx.x % 32;
    CHECK(__shfl_sync(full, lane * 2, 37) == 10);
    CHECK(__shfl_sync(full, lane, 9, 8) == lane / 8 * 8 + 1);
    CHECK(__shfl_up_sync(full, lane, 3) == (lane < 3 ? lane : lane - 3));
    CHECK(__shfl_down_sync(full, lane + 0.5, 3, 16) == (lane % 16 < 13 ? lane + 3 : lane) + 0.5);
    CHECK(__shfl_xor_sync(full, 1ll << lane << 20, 5) == 1ll << (lane ^ 5) << 20);
    CHECK(__shfl_xor_sync(full, lane, 8, 8) == (lane & ~8));
    float sum = lane;
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(full, sum, distance);
    CHECK(sum == 496);
}

__global__ void matches_and_reductions() {
    const int lane = threadIdx.x;
    int same;
    CHECK(__match_any_sync(full, lane / 8) == 0xffu << lane / 8 * 8);
    CHECK(__match_any_sync(full, (lane % 2ull) << 40) == 0x55555555u << lane % 2);
    CHECK(__match_all_sync(full, 1.5f, &same) == full && same);
    CHECK(__match_all_sync(full, lane / 31, &same) == 0 && !same);
    CHECK(__reduce_add_sync(full, lane) == 496 && __reduce_min_sync(full, lane - 4) == -4);
    CHECK(__reduce_max_sync(full, lane - 4u) == ~0u && __reduce_or_sync(full, 1u << lane / 2) == 0xffff);
    CHECK(__reduce_and_sync(full, lane | 64u) == 64 && __reduce_xor_sync(full, lane + 1u) == 32);
}

__global__ void divergence() {
    __shared__ int posted[32];
    const int lane = threadIdx.x;
    if (lane % 2) {
        CHECK(__ballot_sync(0xaaaaaaaa, lane < 8) == 0xaa);
        posted[lane] = __shfl_sync(0xaaaaaaaa, lane, 31);
        __syncwarp();
    } else {
        posted[lane] = __shfl_sync(0x55555555, lane, 2);
        __syncwarp();
    }
    CHECK(posted[lane ^ 1] == (lane % 2 ? 2 : 31));
    if (lane >= 20) return;
    CHECK(__ballot_sync(full, 1) == 0xfffff);
}

__global__ void short_warp() {
    CHECK(__ballot_sync(full, 1) == (threadIdx.x < 32 ? full : 0xff));
    CHECK(__all_sync(full, 1));
}

int main() {
    votes<<<2, dim3(8, 8)>>>();
    shuffles<<<2, 64>>>();
    matches_and_reductions<<<1, 32>>>();
    divergence<<<1, 32>>>();
    short_warp<<<1, 40>>>();
    return finish();
}
