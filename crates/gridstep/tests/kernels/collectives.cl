// options: -cl-std=CL3.0
#define CHECK(holds) if (!(holds)) printf("wrong at line %d in %d\n", __LINE__, (int)get_global_linear_id())

// run: in_groups 30x10 15x10
kernel void in_groups(void) {
    int id = get_local_linear_id();
    CHECK(work_group_reduce_add(id) == 149 * 75 && work_group_reduce_min(id - 9) == -9);
    CHECK(work_group_reduce_max((uint)(id - 9)) == UINT_MAX && work_group_reduce_add(0.5) == 75);
    CHECK(work_group_scan_inclusive_add((long)id) == id * (id + 1) / 2);
    CHECK(work_group_scan_exclusive_max((float)id) == (id ? id - 1 : -INFINITY));
    CHECK(work_group_scan_exclusive_min(id) == (id ? 0 : INT_MAX));
    CHECK(work_group_broadcast(id, 3, 7) == 108 && work_group_any(id == 149) && !work_group_all(id));
}

// run: in_sub_groups 100 100
kernel void in_sub_groups(void) {
    uint id = get_local_id(0), full = get_max_sub_group_size(), lane = get_sub_group_local_id();
    uint size = get_sub_group_size(), first = id - lane;
    CHECK(lane == id % full && get_sub_group_id() == id / full && size == min(full, 100 - first));
    CHECK(get_num_sub_groups() == (99 + full) / full && sub_group_reduce_add(1u) == size);
    CHECK(sub_group_scan_inclusive_add(2) == 2 * lane + 2 && sub_group_scan_exclusive_add((char)1) == lane);
    CHECK(sub_group_broadcast((uint2)(id, 7), size - 1).x == first + size - 1 && sub_group_all(id < 100));
    CHECK(sub_group_shuffle(id, size - 1 - lane) == first + size - 1 - lane);
    uint above = sub_group_shuffle_down(id, 1), below = sub_group_shuffle_up(id, 1);
    CHECK((lane + 1 == size || above == id + 1) && (lane == 0 || below == id - 1));
    if (full >= 4) {
        CHECK(sub_group_shuffle_xor(id, 3) == (id ^ 3) && sub_group_clustered_reduce_add(id, 2) == (id | 1) * 2 - 1);
        CHECK(sub_group_clustered_rotate(id, 1, 4) == (id & ~3) + (id + 1) % 4);
    }
}

// run: among_the_active 64 64
kernel void among_the_active(void) {
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    if (lane % 2) {
        uint4 ballot = sub_group_ballot(1);
        CHECK(sub_group_elect() == (lane == 1) && sub_group_broadcast_first(lane) == 1);
        CHECK(sub_group_ballot_bit_count(ballot) == size / 2 && sub_group_ballot_exclusive_scan(ballot) == lane / 2);
        CHECK(sub_group_ballot_find_msb(ballot) == size - 1 && !sub_group_ballot_bit_extract(ballot, 0));
        CHECK(sub_group_inverse_ballot(ballot) && sub_group_non_uniform_all_equal(lane % 2));
        CHECK(sub_group_non_uniform_reduce_and(lane) == 1 && sub_group_non_uniform_scan_exclusive_mul(1) == 1);
    }
    for (uint turn = 0; turn < 20000 * (lane == 0); turn++) {}
    CHECK(sub_group_non_uniform_reduce_add(1u) == size);
    CHECK(sub_group_ballot_bit_count(get_sub_group_lt_mask()) == lane);
}

// run: barriers_of_sub_groups 128 128 zero:128
kernel void barriers_of_sub_groups(global int *data) {
    local int shared[128];
    uint id = get_local_id(0), other = id ^ (get_sub_group_size() - 1);
    for (int turn = 0; turn <= get_sub_group_id() % 3; turn++) {
        shared[id] = data[id] = id + turn;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        CHECK(shared[other] == other + turn && data[other] == other + turn);
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}

// run: handed_on 128 64 zero:1 zero:64
kernel __attribute__((intel_reqd_sub_group_size(8))) void handed_on(global atomic_int *ready, global int *data) {
    uint id = get_local_id(0), is_leader = get_sub_group_local_id() == 0;
    CHECK(get_sub_group_size() == 8);
    if (get_group_id(0) == 0) data[id] = id;
    if (get_group_id(0) == 1 && is_leader) while (atomic_load(ready) != 8) {}
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_group_id(0) == 0 && is_leader) atomic_fetch_add(ready, 1);
    if (get_group_id(0) == 1) CHECK(data[63 - id] == 63 - id);
}
