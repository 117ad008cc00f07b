// One bad access in each kernel.
#define I get_global_id(0)

// run: lands_in_another_buffer 1 1 zero:4 zero:4
kernel void lands_in_another_buffer(global int *a, global int *b) {
    a[b - a] = 1; // expect: out-of-bounds
}

// run: lands_in_another_variable 1 1 zero:1 4
kernel void lands_in_another_variable(global int *out, int n) {
    int first[2] = {1, 2}, second[8] = {0}, *kept[1] = {first + n};
    *out = *kept[0] + second[n]; // expect: out-of-bounds
}

// run: constant_index 1 1 zero:1
kernel void constant_index(global int *out) {
    int pair[2] = {1, 2}, *p = pair;
    p[2] = 3; // expect: out-of-bounds
}

// run: result_unused 4 4 zero:3
kernel void result_unused(global int *in) {
    int unused = in[I]; // expect: out-of-bounds
}

int last_of(global int *values, int count) {
    return values[count]; // expect: out-of-bounds
}

// run: in_a_callee 1 1 zero:4 4
kernel void in_a_callee(global int *data, int n) {
    data[0] = last_of(data, n);
}

// run: one_bad_index_on_many_lines 8 8 zero:6 zero:6 zero:12
kernel void one_bad_index_on_many_lines(global int *a, global int *b, global long *c) {
    int x = a[I]; // expect: out-of-bounds
    int y = b[I]; // expect: out-of-bounds
    if (x < y) return;
    c[I] = x; // expect: out-of-bounds
    a[I] = y; // expect: out-of-bounds
}

// run: member_in_local_memory 4 4 zero:4
kernel void member_in_local_memory(global int *out) {
    local struct { int cells[3]; int after; } shared;
    shared.cells[I] = 1; // expect: out-of-bounds
}

// run: vector_load_at_the_end 2 2 zero:7
kernel void vector_load_at_the_end(global int *data) {
    int4 v = vload4(I, data); // expect: out-of-bounds
}

// run: atomic_past_the_end 4 4 zero:3
kernel void atomic_past_the_end(global int *bins) {
    if (atomic_inc(bins + I)) bins[0] = 0; // expect: out-of-bounds
}

// run: copy_too_long 4 4 iota:8
kernel void copy_too_long(global int *data) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, data, 5, 0); // expect: out-of-bounds
    wait_group_events(1, &copied);
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[I] = tile[I] + 1;
}

// run: made_up_address 1 1
kernel void made_up_address(void) {
    *(global int *)0x7654321000 = 1; // expect: out-of-bounds
}

// run: image_without_a_sampler 3 3 image:2:2:r zero:12
kernel void image_without_a_sampler(read_only image2d_t image, global float4 *out) {
    out[I] = read_imagef(image, (int2)(I, 0)); // expect: out-of-bounds
}

// run: endless_search 1 1 iota:4
kernel void endless_search(global int *data) {
    int k = 0;
    while (data[k] != -1) k++; // expect: out-of-bounds
}

// run: far_from_null 2 2 null
kernel void far_from_null(global int *nothing) {
    nothing[(I + 1) << 30] = 1; // expect: null-pointer
}

// run: null_comes_first 1 1 null
kernel void null_comes_first(global char *nothing) {
    int unset;
    *(global int *)(nothing + 1 + unset) = 1; // expect: null-pointer
}

int *address_of_a_local(int value) {
    int variable = value, *pointer = &variable;
    return pointer;
}

// run: after_a_return 2 2 zero:2
kernel void after_a_return(global int *out) {
    out[I] = *address_of_a_local(I); // expect: use-after-free
}

// run: after_a_block 2 2 zero:2
kernel void after_a_block(global int *out) {
    int outer = 1, *p = &outer;
    if (I == 1) {
        int inner = 2;
        p = &inner;
    }
    out[I] = *p; // expect: use-after-free
}

// run: misaligned_in_local_memory 2 2 zero:2 local:32
kernel void misaligned_in_local_memory(global int *out, local char *bytes) {
    local int *word = (local int *)(bytes + 6 * I);
    *word = 1; // expect: misaligned
    out[I] = ((local char *)word)[0] + 1;
}

// run: remainder_of_zero 4 4 iota:16
kernel void remainder_of_zero(global int4 *data) {
    data[I] = 7 % data[I]; // expect: division-by-zero
}

// run: endless_division_by_zero 1 1 zero:1
kernel void endless_division_by_zero(global int *out) {
    for (ulong k = 1; k; k += 2) out[0] = 1 / (int)(k < 9); // expect: division-by-zero
}

// Each of these would be in bounds if offsets wrapped around at 32 bits.
// run: far_in_one_lane 64 64 zero:64
kernel void far_in_one_lane(global int *a) {
    a[(int)I + (I == 9 ? 1 << 30 : 0)] = 1; // expect: out-of-bounds
}

// run: far_and_wide 64 64 zero:64
kernel void far_and_wide(global int *a) {
    a[I + (I == 9 ? 1ul << 32 : 0)] = 1; // expect: out-of-bounds
}

// run: unsigned_below_zero 64 64 zero:65
kernel void unsigned_below_zero(global int *a) {
    uint index = 62 - (uint)I;
    (a + 1)[index] = 1; // expect: out-of-bounds
}

// run: signed_past_the_top 64 64 zero:64
kernel void signed_past_the_top(global int *a) {
    int index = (int)(INT_MAX - 5u + (uint)I);
    (a - (INT_MAX - 5l))[index] = 1; // expect: out-of-bounds
}

// run: in_the_last_turn 4 4 zero:4
kernel void in_the_last_turn(global int *out) {
    int squares[4];
    for (int k = 0; k <= 4; k++)
        squares[k] = k * k; // expect: out-of-bounds
    out[I] = squares[3];
}

// run: one_missing_guard 16 8 floats:39 image:13:1:r zero:13
kernel void one_missing_guard(global float *points, read_only image2d_t weights, global float *out) {
    float x = points[3 * I]; // expect: out-of-bounds
    float y = points[3 * I + 1]; // expect: out-of-bounds
    float weight = read_imagef(weights, (int2)(I, 0)).x; // expect: out-of-bounds
    out[I] = x * y * weight; // expect: out-of-bounds
}

// run: one_small_local_array 16 16 zero:16 local:16
kernel void one_small_local_array(global int *out, local int *tile) {
    tile[I] = 1; // expect: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[15 - I]; // expect: out-of-bounds
}

// run: one_null_pointer 4 4 null zero:4
kernel void one_null_pointer(global int *pairs, global int *out) {
    int first = pairs[2 * I]; // expect: null-pointer
    out[I] = first + pairs[2 * I + 1]; // expect: null-pointer
}

// run: one_misaligned_pointer 4 4 zero:32 zero:16
kernel void one_misaligned_pointer(global int *words, global int4 *out) {
    global int4 *vectors = (global int4 *)(words + 1);
    int4 first = vectors[I]; // expect: misaligned
    out[I] = first + vectors[I + 1]; // expect: misaligned
}

// run: integers_from_floats 2 2 image:2:2:r zero:8
kernel void integers_from_floats(read_only image2d_t image, global uint4 *out) {
    out[I] = read_imageui(image, (int2)(I, 0)); // expect: access-violation
}

// run: integers_to_floats 2 2 image:2:2:w
kernel void integers_to_floats(write_only image2d_t image) {
    write_imagei(image, (int2)(I, 0), (int4)1); // expect: access-violation
}
