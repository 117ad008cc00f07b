// verify: --local 64 --groups 4

// data-race: `out[i] =` -> `in[i] =`
kernel void three_point(global float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i > 0 && i < n - 1) out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3;
}

// barrier-divergence: `tile[l + 4] =` -> `if (i >= n) return; tile[l + 4] =`
kernel void convolve_with_halo(global const float *in, global float *out, constant float *taps, int n) {
    local float tile[64 + 8];
    int l = get_local_id(0), i = get_global_id(0);
    tile[l + 4] = i < n ? in[i] : 0;
    if (l < 4) {
        tile[l] = i >= 4 ? in[i - 4] : 0;
        tile[l + 68] = i + 64 < n ? in[i + 64] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k <= 8; k++) sum += taps[k] * tile[l + k];
    if (i < n) out[i] = sum;
}

// data-race: `now = next; next = held;` -> `now = next;`
kernel void heat_steps(global float *rod, int steps) {
    local float a[64], b[64];
    local float *now = a, *next = b;
    int l = get_local_id(0);
    now[l] = rod[get_global_id(0)];
    for (int step = 0; step < steps; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        next[l] = 0.5f * now[l] + 0.25f * (now[max(l - 1, 0)] + now[min(l + 1, 63)]);
        local float *held = now;
        now = next; next = held;
    }
    rod[get_global_id(0)] = now[l];
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* seen */` -> ``
kernel void relax_until_still(global int *distance) {
    local int d[64], changed;
    int l = get_local_id(0);
    d[l] = distance[get_global_id(0)];
    do {
        barrier(CLK_LOCAL_MEM_FENCE); /* seen */
        if (l == 0) changed = 0;
        int best = min(d[(l + 63) % 64], d[(l + 1) % 64]) + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (best < d[l]) {
            d[l] = best;
            changed = 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changed);
    distance[get_global_id(0)] = d[l];
}

// data-race: `i += get_global_size(0)` -> `i += get_local_size(0)`
kernel void strided_difference(global const float *in, global float *out, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) out[i] += in[i + 1] - in[i];
}

// data-race: `2 * get_global_id(0) + 1 + (colour & 1)` -> `get_global_id(0) + 1 + (colour & 1)`
kernel void red_black(global float *u, int colour) {
    size_t i = 2 * get_global_id(0) + 1 + (colour & 1);
    u[i] = 0.5f * (u[i - 1] + u[i + 1]);
}
