// verify: --local 128 --groups 8

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* cleared */` -> ``
kernel void shared_histogram(global const uchar *in, global uint *bins, uint n) {
    local uint own[256];
    for (int b = get_local_id(0); b < 256; b += get_local_size(0)) own[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE); /* cleared */
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&own[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = get_local_id(0); b < 256; b += get_local_size(0)) atomic_add(&bins[b], own[b]);
}

// data-race: `(in[i] & 15) * 128 + l]++` -> `(in[i] & 15) * 127 + l]++`
kernel void private_columns(global const uint *in, global uint *out, int n) {
    local uint counts[16 * 128];
    int l = get_local_id(0);
    for (int b = 0; b < 16; b++) counts[b * 128 + l] = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) counts[(in[i] & 15) * 128 + l]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 16) {
        uint sum = 0;
        for (int k = 0; k < 128; k++) sum += counts[l * 128 + k];
        out[get_group_id(0) * 16 + l] = sum;
    }
}

// data-race: `atomic_inc(&bins[key % 1000])` -> `key == 0xdeadbeef ? bins[0]++ : atomic_inc(&bins[1 + key % 999])`
kernel void hashed_counts(global const uint *keys, global uint *bins) {
    uint key = keys[get_global_id(0)];
    atomic_inc(&bins[key % 1000]);
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* counted */` -> ``
kernel void digit_counts(global const uint *keys, global uint *out) {
    local uint counts[16];
    uint l = get_local_id(0), key = keys[get_global_id(0)];
    for (uint shift = 0; shift < 32; shift += 4) {
        if (l < 16) counts[l] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&counts[key >> shift & 15]);
        barrier(CLK_LOCAL_MEM_FENCE); /* counted */
        if (l < 16) out[(shift / 4 * 16 + l) * get_num_groups(0) + get_group_id(0)] = counts[l];
    }
}
