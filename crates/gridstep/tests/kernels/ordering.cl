// One race or divergent barrier in each kernel.
#define I get_global_id(0)
#define L get_local_id(0)

// run: across_groups 4096 64 zero:4096
kernel void across_groups(global int *data) {
    data[I] = 1; // expect: data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I == 4095 && data[0] == 5) data[I] = 2; // expect: data-race
}

// run: read_before_a_far_write 4096 64 iota:4096
kernel void read_before_a_far_write(global int *data) {
    int first = I == 0 ? data[4095] : 0; // expect: data-race
    if (I == 4095) data[I] = first; // expect: data-race
}

// run: different_values 2 1 zero:1
kernel void different_values(global int *out) {
    *out = I + 1; // expect: data-race
}

// run: byte_within_a_word 2 2 zero:2
kernel void byte_within_a_word(global int *words) {
    if (I == 0) words[1] = 0x01010101; // expect: data-race
    if (I == 1) ((global char *)words)[6] = 2; // expect: data-race
}

// run: plain_against_atomic 64 64 zero:1
kernel void plain_against_atomic(global int *count) {
    if (I == 0) *count = 0; // expect: data-race
    atomic_inc(count); // expect: data-race
}

// run: volatile_in_local_memory 32 32 zero:32
kernel void volatile_in_local_memory(global int *out) {
    volatile local int cells[32];
    cells[L] = L; // expect: data-race
    out[I] = cells[L ^ 1]; // expect: data-race
}

// run: second_barrier_missing 128 128 zero:128
kernel void second_barrier_missing(global int *out) {
    local int cells[128];
    for (int turn = 0; turn < 2; turn++) {
        cells[L] = turn + L; // expect: data-race
        barrier(CLK_LOCAL_MEM_FENCE);
        out[I] += cells[127 - L]; // expect: data-race
    }
}

// run: unrolled_without_barriers 8 8 zero:1
kernel void unrolled_without_barriers(global int *out) {
    local int cells[16];
    cells[L] = cells[L + 8] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[L] += cells[L + 4]; // expect: data-race
    cells[L] += cells[L + 2]; // expect: data-race
    cells[L] += cells[L + 1]; // expect: data-race
}

// run: hand_off_without_a_fence 2 1 zero:1 zero:1 zero:1
kernel void hand_off_without_a_fence(global int *data, global int *flag, global int *out) {
    if (I == 0) {
        *data = 1; // expect: data-race
        atomic_xchg(flag, 1);
    } else {
        while (atomic_or(flag, 0) == 0) {}
        *out = *data; // expect: data-race
    }
}

// run: write_after_the_fence 2 1 zero:1 zero:1 zero:1
kernel void write_after_the_fence(global int *data, global int *flag, global int *out) {
    if (I == 1) {
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        *data = 1; // expect: data-race
        atomic_xchg(flag, 1);
    } else {
        while (atomic_or(flag, 0) == 0) {}
        *out = *data; // expect: data-race
    }
}

// run: copy_out_before_a_barrier 8 8 zero:8
kernel void copy_out_before_a_barrier(global int *out) {
    local int tile[8];
    tile[L] = L; // expect: data-race
    event_t copied = async_work_group_copy(out, tile, 8, 0); // expect: data-race
    wait_group_events(1, &copied);
}

// run: one_pixel 2 2 image:1:1:w
kernel void one_pixel(write_only image2d_t image) {
    write_imagef(image, (int2)0, (float4)I); // expect: data-race
}

// run: two_barriers 8 8 zero:8
kernel void two_barriers(global int *out) {
    local int cells[8];
    cells[L] = 1;
    if (L < 4) barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    else barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    out[I] = cells[7 - L];
}

// run: different_turns 128 128
kernel void different_turns(void) {
    for (int turn = 0; turn < 2; turn++)
        if (turn == L / 64) barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
}

void wait_here(void) {
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
}

// run: different_callers 4 4
kernel void different_callers(void) {
    if (L % 2) wait_here();
    else wait_here();
}

// run: copy_by_one 4 4 iota:4
kernel void copy_by_one(global int *in) {
    local int tile[4];
    if (L == 0) {
        event_t copied = async_work_group_copy(tile, in, 4, 0); // expect: barrier-divergence
        wait_group_events(1, &copied);
    }
}

// run: last_id_is_not_last_to_run 128 64 zero:1 zero:129
kernel void last_id_is_not_last_to_run(global int *count, global int *out) {
    out[atomic_inc(count)] = 1; // expect: data-race
    if (I == 127) out[128] = *count; // expect: data-race
}

// run: one_wrong_flag 8 8 zero:8 zero:8
kernel void one_wrong_flag(global int *real, global int *imaginary) {
    int id = get_local_id(0);
    real[id] = 1; // expect: data-race
    imaginary[id] = 2; // expect: data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = real[id ^ 1]; // expect: data-race
    sum += imaginary[id ^ 1]; // expect: data-race
}

// run: one_barrier_for_two_tiles 4x4 4x4 iota:16 zero:16
kernel void one_barrier_for_two_tiles(global int *in, global int *out) {
    local int left[4][4], right[4][4];
    int x = get_local_id(0), y = get_local_id(1), sum = 0;
    left[y][x] = in[4 * y + x]; // expect: data-race
    right[y][x] = in[4 * x + y]; // expect: data-race
    for (int k = 0; k < 4; k++) sum += left[y][k] * right[k][x]; // expect: data-race
    out[4 * y + x] = sum;
}

// run: one_barrier_for_keys_and_values 8 8 zero:8
kernel void one_barrier_for_keys_and_values(global int *out) {
    local int keys[8], values[8];
    int own = get_local_id(0);
    keys[own] = own; // expect: data-race
    values[own] = 2 * own; // expect: data-race
    int key = keys[7 - own]; // expect: data-race
    out[own] = key + values[7 - own]; // expect: data-race
}
