// What correct programs do. None of it may draw a finding.
#define I get_global_id(0)

// run: pointer_outside_its_object 16 16 iota:16
kernel void pointer_outside_its_object(global int *data) {
    global int *from_one = data - 1000, *far[2] = {data + 100000, from_one};
    far[I & 1][I + (I & 1 ? 1000 : -100000)] += 1;
}

// run: array_walked_as_one 4 4 zero:4
kernel void array_walked_as_one(global int *out) {
    struct { int cells[3][4]; } grid = {{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}};
    int plain[2][2] = {{1, 2}, {3, 4}}, *cell = grid.cells[0];
    out[I] = cell[I + 7] + (&plain[0][0])[I];
}

typedef struct { int count; int items[1]; } One;
typedef struct { int count; int items[0]; } None;

// run: last_member_runs_on 8 8 iota:9 iota:9
kernel void last_member_runs_on(global One *one, global None *none) {
    one->items[I] += none->items[I];
}

typedef struct { int key; int values[2]; int after; } Outer;
typedef struct { float first[2]; int after; } Leading;

// run: cast_back_to_the_struct 4 4 iota:16 iota:12
kernel void cast_back_to_the_struct(global Outer *outers, global Leading *leads) {
    global int *values = outers[I].values;
    global Outer *outer = (global Outer *)((global char *)values - 4);
    Leading copy = *(global Leading *)leads[I].first;
    outer->after += outer->key + ((global Leading *)leads[I].first)->after + copy.after;
}

// run: outside_an_image 4 4 image:2:2:r zero:16
kernel void outside_an_image(read_only image2d_t image, global float4 *out) {
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
    float2 far = (float2)(I + 0.25f, -1.75f);
    out[I] = read_imagef(image, edge, (int2)(I, -1)) + read_imagef(image, border, (int2)(I, 1)) + read_imagef(image, repeat, far) + read_imagef(image, mirror, far);
}

typedef struct { char tag; int value; float unused; } Padded;

// run: structs_with_padding 4 4 undefined:12
kernel void structs_with_padding(global Padded *scratch) {
    Padded mine;
    mine.tag = 1;
    mine.value = I;
    scratch[I] = mine;
    Padded back = scratch[I];
    vstore3((int3)(back.tag, back.value, 0), I, (global int *)scratch);
}

// run: unused_lanes 4 4 undefined:16
kernel void unused_lanes(global float4 *scratch) {
    float4 v;
    v.xyz = (float3)(I, 1, 2);
    scratch[I] = v * 2;
    scratch[I] = (float4)(scratch[I].xyz, 0);
}

// run: copy_of_an_undefined_buffer 8 8 undefined:8 undefined:8
kernel void copy_of_an_undefined_buffer(global int *from, global int *to) {
    local int stage[8];
    stage[I] = from[I];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int held = stage[7 - I];
    to[I] = held;
    from[I] = to[I] = 0;
}

// run: one_component_each 4 4 undefined:4
kernel void one_component_each(global int4 *shared) {
    if (I == 0) shared->x = 1;
    if (I == 1) shared->y = 2;
    if (I == 2) (*shared).z = 3;
    if (I == 3) shared[0].w = 4;
}

// run: choices_pass_undefinedness_on 8 8 zero:8
kernel void choices_pass_undefinedness_on(global int *out) {
    int unset, set = I;
    int4 lanes;
    lanes.y = set;
    int dropped = (unset > 0 ? 1 : 2) + min(unset, 3) + max(unset, 4) + select(1, 2, unset);
    out[I] = (I < 100 ? set : dropped) + select(set, unset, 0) + shuffle(lanes, (uint2)(1, 0)).x;
}

// run: zero_defines_an_integer 8 8 zero:8 0
kernel void zero_defines_an_integer(global int *out, int zero) {
    int unset;
    out[I] = unset * zero + (unset & zero) + unset * 0 + (((unset << 8) | (int)I) & 0xff) + ((unset | 1) != 0);
}

// run: barriers_with_the_right_flags 128 64 iota:128
kernel void barriers_with_the_right_flags(global int *data) {
    local int cells[64];
    size_t l = get_local_id(0);
    cells[l] = data[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[I] = cells[63 - l];
    barrier(CLK_GLOBAL_MEM_FENCE);
    int other = data[I ^ 5];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[I] = other;
}

// run: neighbouring_bytes 256 32 zero:64
kernel void neighbouring_bytes(global uchar *bytes) {
    bytes[I * 37 % 256] += I;
}

// run: whole_groups_leave_early 64 16 zero:64
kernel void whole_groups_leave_early(global int *out) {
    if (get_group_id(0) % 2) return;
    for (int turn = 0; turn < get_group_id(0); turn++) barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = 1;
}

// run: long_loop_over_a_volatile 4 2 iota:2 zero:4
kernel void long_loop_over_a_volatile(volatile global int *in, global int *out) {
    int sum = 0;
    for (int k = 0; k < 40000; k++) sum += in[1];
    out[I] = sum;
}

// run: guarded_divisions 8 8 iota:8 null
kernel void guarded_divisions(global int *data, global int *optional) {
    int d = data[I];
    for (int k = 0; k < d; k++) data[I] += 100 / d;
    data[I] += (d ? 7 % d : 0) + (optional ? optional[I] : 0) + (d && 9 / d);
}
