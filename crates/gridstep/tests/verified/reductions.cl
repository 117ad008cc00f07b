// verify: --local 64 --groups 16

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* step */` -> ``
kernel void tree_sum(global const float *in, global float *out, local float *part, uint n) {
    uint l = get_local_id(0), i = get_global_id(0);
    part[l] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (l < s) part[l] += part[l + s];
        barrier(CLK_LOCAL_MEM_FENCE); /* step */
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}

// data-race: `l % (2 * s) == 0` -> `l % s == 0 && l + s < 64`
kernel void interleaved_max(global const int *in, global int *out) {
    local int part[64];
    int l = get_local_id(0);
    part[l] = in[get_global_id(0)];
    for (int s = 1; s < 64; s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % (2 * s) == 0) part[l] = max(part[l], part[l + s]);
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}

// barrier-divergence: `s > 0` -> `s > l`
kernel void strided_dot(global const float4 *a, global const float4 *b, global float *out, int n) {
    local float part[64];
    int l = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += dot(a[i], b[i]);
    part[l] = sum;
    for (int s = 32; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s) part[l] += part[l + s];
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* reuse */` -> ``
kernel void normalise_rows(global float *rows, int count) {
    local float part[64];
    int l = get_local_id(0);
    for (int row = get_group_id(0); row < count; row += get_num_groups(0)) {
        float own = rows[row * 64 + l];
        part[l] = own * own;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int s = 32; s > 0; s >>= 1) {
            if (l < s) part[l] += part[l + s];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        rows[row * 64 + l] = own * rsqrt(part[0]);
        barrier(CLK_LOCAL_MEM_FENCE); /* reuse */
    }
}

// data-race: `CLK_GLOBAL_MEM_FENCE` -> `CLK_LOCAL_MEM_FENCE`
kernel void sum_in_place(global int *data) {
    global int *own = data + get_group_id(0) * get_local_size(0);
    size_t l = get_local_id(0);
    for (size_t s = get_local_size(0) >> 1; s; s >>= 1) {
        if (l < s) own[l] += own[l + s];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// data-race: `index[get_group_id(0)]` -> `index[get_group_id(0) / 2]`
kernel void argmin(global const float *in, global uint *index) {
    local float best[64];
    local uint where[64];
    uint l = get_local_id(0);
    best[l] = in[get_global_id(0)];
    where[l] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint active = 32; active; active /= 2) {
        if (l < active && best[l + active] < best[l]) {
            best[l] = best[l + active];
            where[l] = where[l + active];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) index[get_group_id(0)] = where[0];
}

// data-race: `atomic_add(total, sum)` -> `*total += sum`
kernel void chunk_total(global const int *in, global int *total, int each) {
    int sum = 0;
    for (int k = 0; k < each; k++) sum += in[get_global_id(0) * each + k];
    atomic_add(total, sum);
}
