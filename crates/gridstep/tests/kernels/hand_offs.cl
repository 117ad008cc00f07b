// Work-items that wait for one another. They need forward progress that PoCL does not give, so they check themselves.
#define I get_global_id(0)
#define EXPECT(ok) if (!(ok)) printf("wrong at line %d\n", __LINE__)

void publish(global int *flag) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(flag, 1);
}

void await(global int *flag) {
    while (atomic_or(flag, 0) == 0) {}
}

// run: to_an_earlier_group 8 4 undefined:1 zero:1
kernel void to_an_earlier_group(global int *data, global int *flag) {
    if (I == 7) {
        *data = 42;
        publish(flag);
    } else if (I == 0) {
        await(flag);
        EXPECT(*data == 42);
    }
}

// run: through_a_third 3 1 undefined:1 zero:2
kernel void through_a_third(global int *data, global int *flags) {
    if (I == 2) *data = 42;
    else await(flags + I);
    if (I > 0) publish(flags + I - 1);
    else EXPECT(*data == 42);
}

// run: through_barriers 256 128 undefined:128 zero:1
kernel void through_barriers(global int *data, global int *flag) {
    size_t l = get_local_id(0);
    if (get_group_id(0) == 1) data[l] = l;
    else if (l == 5) await(flag);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I == 200) publish(flag);
    if (get_group_id(0) == 0) EXPECT(data[127 - l] == 127 - l);
}

// run: spin_lock 192 96 zero:1 zero:1 zero:1
kernel void spin_lock(global int *lock, global int *count, global int *done) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    int mine = ++*count;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
    atomic_max(done, mine);
    if (mine == 192) EXPECT(atomic_or(done, 0) == 192);
}

// run: in_local_memory 128 128
kernel void in_local_memory(void) {
    local int data, flag;
    if (I == 0) flag = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I == 100) {
        data = 42;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&flag);
    } else {
        while (atomic_add(&flag, 0) == 0) {}
        EXPECT(data == 42);
    }
}

// run: through_a_volatile 64 4 undefined:16 zero:16
kernel void through_a_volatile(global int *sums, volatile global int *ready) {
    int group = get_group_id(0), spins = 0;
    if (get_local_id(0) != 0) return;
    while (group < 15 && !ready[group + 1]) spins++;
    sums[group] = 1 + (group < 15 ? sums[group + 1] : 0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    ready[group] = 1;
    EXPECT(sums[group] == 16 - group && spins >= 0);
}

// run: last_group_sums_up_and_resets 256 64 zero:1 undefined:4
kernel void last_group_sums_up_and_resets(global uint *tickets, global int *parts) {
    local bool is_last;
    size_t l = get_local_id(0);
    if (l == 0) {
        parts[get_group_id(0)] = I;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(tickets) == get_num_groups(0) - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last && l < 4) EXPECT(parts[l] == 64 * l);
    if (is_last && l == 0) *tickets = 0;
}
