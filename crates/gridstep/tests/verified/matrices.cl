// verify: --local 8x8 --groups 4x4 --arg width=32 --arg height=32

// data-race: `x * height + y` -> `x * (height - 1) + y`
kernel void plain_transpose(global const float *in, global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE);` -> `mem_fence(CLK_LOCAL_MEM_FENCE);`
kernel void tiled_transpose(global const float *in, global float *out, int width, int height) {
    local float tile[8][9];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 8, top = get_group_id(1) * 8;
    tile[y][x] = in[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * height + top + x] = tile[x][y];
}

// data-race: `x < y` -> `x != y`
kernel void transpose_in_place(global float *m, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < y) {
        float held = m[y * width + x];
        m[y * width + x] = m[x * width + y];
        m[x * width + y] = held;
    }
}

// data-race: `barrier(CLK_LOCAL_MEM_FENCE); /* used */` -> ``
kernel void tiled_product(global const float *a, global const float *b, global float *c, int width, int depth) {
    local float ta[8][8], tb[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < (depth + 7) / 8; t++) {
        ta[y][x] = t * 8 + x < depth ? a[row * depth + t * 8 + x] : 0;
        tb[y][x] = t * 8 + y < depth ? b[(t * 8 + y) * width + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) sum += ta[y][k] * tb[k][x];
        barrier(CLK_LOCAL_MEM_FENCE); /* used */
    }
    c[row * width + column] = sum;
}

// data-race: `y > k && x > k` -> `y >= k && x > k`
kernel void factorise_blocks(global float *m, int width) {
    local float t[8][8];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * width + get_global_id(0);
    t[y][x] = m[at];
    for (int k = 0; k < 7; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y > k && x == k) t[y][k] /= t[k][k];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y > k && x > k) t[y][x] -= t[y][k] * t[k][x];
    }
    m[at] = t[y][x];
}

// data-race: `i += 64` -> `i += 63`
kernel void blur_with_apron(global const float *in, global float *out, int width, int height) {
    local float tile[10 * 10];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 8 - 1, top = get_group_id(1) * 8 - 1;
    for (int i = y * 8 + x; i < 100; i += 64)
        tile[i] = in[clamp(top + i / 10, 0, height - 1) * width + clamp(left + i % 10, 0, width - 1)] + x;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) sum += tile[(y + dy) * 10 + x + dx];
    out[get_global_id(1) * width + get_global_id(0)] = sum / 9;
}
