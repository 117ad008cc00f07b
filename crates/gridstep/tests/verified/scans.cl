// verify: --local 64 --groups 8

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* read */` -> ``
kernel void inclusive_scan(global int *data) {
    local int t[64];
    int l = get_local_id(0);
    t[l] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 1; d < get_local_size(0); d <<= 1) {
        int left = l >= d ? t[l - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE); /* read */
        t[l] += left;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[get_global_id(0)] = t[l];
}

// data-race: `from = 1 - to;` -> `from = to;`
kernel void double_buffered_scan(global const float *in, global float *out, uint n) {
    local float t[2 * 64];
    uint l = get_local_id(0), to = 0, from = 1;
    t[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint d = 1; d < n; d *= 2) {
        to = 1 - to;
        from = 1 - to;
        t[to * 64 + l] = t[from * 64 + l] + (l >= d ? t[from * 64 + l - d] : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = t[to * 64 + l];
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* down */` -> ``
kernel void work_efficient_scan(global int *data, local int *t) {
    int l = get_local_id(0), n = 2 * get_local_size(0), base = get_group_id(0) * n, offset = 1;
    t[2 * l] = data[base + 2 * l];
    t[2 * l + 1] = data[base + 2 * l + 1];
    for (int d = n >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d) t[offset * (2 * l + 2) - 1] += t[offset * (2 * l + 1) - 1];
        offset *= 2;
    }
    if (l == 0) t[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE); /* down */
        if (l < d) {
            int a = offset * (2 * l + 1) - 1, b = offset * (2 * l + 2) - 1, held = t[a];
            t[a] = t[b];
            t[b] += held;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[base + 2 * l] = t[2 * l];
    data[base + 2 * l + 1] = t[2 * l + 1];
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* carry */` -> ``
kernel void scan_with_carry(global const int *in, global int *out, int tiles) {
    local int t[64];
    int l = get_local_id(0), carry = 0;
    for (int tile = 0; tile < tiles; tile++) {
        size_t i = (size_t)tile * get_global_size(0) + get_global_id(0);
        t[l] = in[i];
        for (int d = 1; d < 64; d *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int left = l < d ? 0 : t[l - d];
            barrier(CLK_LOCAL_MEM_FENCE);
            t[l] += left;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = carry + t[l];
        carry += t[63];
        barrier(CLK_LOCAL_MEM_FENCE); /* carry */
    }
}

// data-race: `if (l == 0) offset` -> `if (l == 0 || l == 1) offset`
kernel void add_offsets(global int *data, global const int *sums) {
    local int offset;
    int l = get_local_id(0);
    if (l == 0) offset = sums[get_group_id(0) + l];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] += offset;
}

// data-race: `k < 8` -> `k <= 8`
kernel void serial_prefixes(global uint *data) {
    global uint *own = data + 8 * get_global_id(0);
    for (int k = 1; k < 8; k++) own[k] += own[k - 1];
}

// data-race: `atomic_inc(count)` -> `(*count)++`
kernel void compact_positive(global const float *in, global float *out, global uint *count, uint n) {
    size_t i = get_global_id(0);
    if (i < n && in[i] > 0) out[atomic_inc(count)] = in[i];
}
