// One undefined value in each kernel.
#define I get_global_id(0)

// run: as_an_index 2 2 zero:4
kernel void as_an_index(global int *out) {
    int k;
    if (I == 0) k = 0;
    out[k] = 1; // expect: uninitialized
}

// run: as_a_pointer 1 1
kernel void as_a_pointer(void) {
    global int *p;
    *p = 1; // expect: uninitialized
}

// run: as_a_divisor 1 1 zero:1
kernel void as_a_divisor(global int *out) {
    int d;
    *out = 6 / d; // expect: uninitialized
}

// run: in_printf 1 1
kernel void in_printf(void) {
    float pair[2];
    pair[0] = 1;
    printf("%.0s%.0f\n", "", pair[1]); // expect: uninitialized
}

// run: float_times_zero 1 1 zero:1
kernel void float_times_zero(global float *out) {
    float unset;
    *out = unset * 0; // expect: uninitialized
}

// run: one_bit 1 1 zero:1
kernel void one_bit(global int *out) {
    uint unset, packed = (unset & 0x100) | 7;
    if (packed & 0xff) *out = 1;
    if (packed >> 8) *out = 2; // expect: uninitialized
}

// run: through_a_choice 1 1 zero:1
kernel void through_a_choice(global int *out) {
    int unset, chosen = unset > 0 ? 1 : 2;
    *out = min(chosen, 5); // expect: uninitialized
}

// run: accumulator 4 4 iota:4 zero:4
kernel void accumulator(global int *in, global int *out) {
    int sum;
    for (int k = 0; k < 4; k++) sum += in[k];
    out[I] = sum; // expect: uninitialized
    if (sum > 3) out[I] = 0; // expect: uninitialized
}

// run: anew_in_each_turn 1 1 zero:2
kernel void anew_in_each_turn(global int *out) {
    for (int k = 0; k < 2; k++) {
        int held;
        if (k == 0) held = 1;
        out[k] = held; // expect: uninitialized
    }
}

// run: anew_in_each_group 8 4 zero:8
kernel void anew_in_each_group(global int *out) {
    local int shared;
    if (I == 0) shared = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = shared; // expect: uninitialized
}

typedef struct { int set, unset; } Pair;

// run: member_after_a_copy 1 1 undefined:2 zero:1
kernel void member_after_a_copy(global Pair *scratch, global int *out) {
    Pair pair;
    pair.set = 1;
    *scratch = pair;
    *out = scratch->set + scratch->unset; // expect: uninitialized
}

// run: counter_never_cleared 64 8 undefined:1
kernel void counter_never_cleared(global int *count) {
    atomic_inc(count); // expect: uninitialized
}

// run: local_counter_never_cleared 8 8 zero:1
kernel void local_counter_never_cleared(global int *total) {
    local int count;
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I == 0) atomic_add(total, count); // expect: uninitialized
}

// run: in_a_switch 1 1 undefined:1 zero:1
kernel void in_a_switch(global int *in, global int *out) {
    switch (*in) { case 1: *out = 1; break; case 2: *out = 5; } // expect: uninitialized
}

// A skipped read's after-effect shares a word with padding, and must not be blamed on that.
typedef struct { uchar tag; uint cells[3]; } Tagged;
uint tag_of(Tagged tagged, uint index) { return tagged.tag + tagged.cells[index]; }
// run: beside_padding 1 1 zero:1 zero:4
kernel void beside_padding(global uint *in, global uint *out) {
    Tagged first;
    first.cells[0] = 0;
    Tagged second = first;
    second.tag = in[1]; // expect: out-of-bounds
    first = second;
    out[tag_of(first, *in) % 4] = 1;
}
