// options: -cl-std=CL2.0

void clear(int *anywhere, int index) {
    anywhere[index] = 0; // expect: out-of-bounds
}

// run: through_a_generic_pointer 1 1
kernel void through_a_generic_pointer(void) {
    local int first[4], second[4];
    clear(second, 0);
    clear(first, 4);
}

global int history[4];

// run: past_a_variable 5 5
kernel void past_a_variable(void) {
    history[get_global_id(0)] = 1; // expect: out-of-bounds
}

// run: scope_too_narrow 4 2 zero:1
kernel void scope_too_narrow(global atomic_int *total) {
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_work_group); // expect: data-race
}

// run: relaxed_hands_nothing_off 2 1 zero:1 zero:2
kernel void relaxed_hands_nothing_off(global atomic_int *ready, global int *data) {
    if (get_global_id(0) == 0) {
        data[0] = 1; // expect: data-race
        atomic_store_explicit(ready, 1, memory_order_relaxed);
    } else {
        while (!atomic_load(ready)) {}
        data[1] = data[0]; // expect: data-race
    }
}

// run: fence_too_narrow 2 1 zero:1 zero:2
kernel void fence_too_narrow(global atomic_int *ready, global int *data) {
    if (get_global_id(0) == 0) {
        data[0] = 1; // expect: data-race
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        atomic_store_explicit(ready, 1, memory_order_relaxed);
    } else {
        while (!atomic_load(ready)) {}
        data[1] = data[0]; // expect: data-race
    }
}

// run: collective_in_a_branch 8 8 zero:8
kernel void collective_in_a_branch(global int *data) {
    if (get_global_id(0) < 5) data[get_global_id(0)] = work_group_reduce_add(1); // expect: barrier-divergence
}

// run: half_a_sub_group 64 64 zero:64
kernel void half_a_sub_group(global int *data) {
    if (get_global_id(0) < 48) data[get_global_id(0)] = sub_group_broadcast(1, 20); // expect: barrier-divergence
}

// run: beyond_the_sub_group 64 64 zero:64
kernel void beyond_the_sub_group(global int *data) {
    local int shared[64];
    shared[get_local_id(0)] = 1; // expect: data-race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[get_local_id(0) ^ 32]; // expect: data-race
}

// run: reduces_the_undefined 8 8 zero:8
kernel void reduces_the_undefined(global int *data) {
    int part;
    if (get_global_id(0)) part = 1;
    data[get_global_id(0)] = sub_group_reduce_add(part); // expect: uninitialized
}

// run: shuffles_from_nobody 32 32 zero:32
kernel void shuffles_from_nobody(global int *data) {
    data[get_global_id(0)] = sub_group_shuffle_down(1, 1); // expect: uninitialized
}

// run: in_a_block 1 1 zero:1
kernel void in_a_block(global int *data) {
    int offset = 1;
    int (^read)(int) = ^(int index) { return data[index + offset]; }; // expect: out-of-bounds
    data[0] = read(0);
}
