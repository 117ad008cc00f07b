// verify: --local 64 --groups 4 --arg span=16

float2 turned(float2 z, float angle) {
    return (float2)(z.x * cos(angle) - z.y * sin(angle), z.x * sin(angle) + z.y * cos(angle));
}

// data-race: `(i - k) * 2 + k` -> `(i - k) + k`
kernel void fft_stage(global float2 *data, uint span) {
    uint i = get_global_id(0), k = i & (span - 1), at = (i - k) * 2 + k;
    float2 a = data[at], b = turned(data[at + span], -M_PI_F * k / span);
    data[at] = a + b;
    data[at + span] = a - b;
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* stage */` -> `if (stage < 3) barrier(CLK_LOCAL_MEM_FENCE);`
kernel void fft_local(global float2 *data) {
    local float2 t[128];
    int l = get_local_id(0), base = get_group_id(0) * 128;
    t[l] = data[base + l];
    t[l + 64] = data[base + l + 64];
    for (int stage = 0; stage < 7; stage++) {
        barrier(CLK_LOCAL_MEM_FENCE); /* stage */
        int size = 1 << stage, k = l % size, at = (l >> stage << (stage + 1)) + k;
        float2 a = t[at], b = turned(t[at + size], -M_PI_F * k / size);
        t[at] = a + b;
        t[at + size] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[base + l] = t[l];
    data[base + l + 64] = t[l + 64];
}

// data-race: `bit < 8` -> `bit < 7`
kernel void bit_reversal(global const float2 *in, global float2 *out) {
    uint i = get_global_id(0), reversed = 0;
    for (int bit = 0; bit < 8; bit++) reversed = reversed << 1 | (i >> bit & 1);
    out[reversed] = in[i];
}
