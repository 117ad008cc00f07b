// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CHECK(holds) if (!(holds)) printf("wrong at line %d in %d\n", __LINE__, (int)get_global_linear_id())

int bump(int *anywhere) { return ++*anywhere; }

// run: generic_pointers 8 4 zero:8
kernel void generic_pointers(global int *data) {
    local int shared[4];
    int own = 0, *pointers[3] = {data + get_global_id(0), shared + get_local_id(0), &own};
    shared[get_local_id(0)] = 0;
    for (int k = 0; k < 3; k++) {
        CHECK(bump(pointers[k]) == 1);
        CHECK((to_global(pointers[k]) != 0) == (k == 0) && (to_local(pointers[k]) != 0) == (k == 1));
        CHECK((to_private(pointers[k]) != 0) == (k == 2));
    }
    CHECK(get_fence(pointers[1]) == CLK_LOCAL_MEM_FENCE && *to_local(pointers[1]) == 1);
    float whole;
    CHECK(fract(2.5f, (float *)&whole) == 0.5f && whole == 2);
}

global int launches = 40, table[3] = {1, 2, 3}, *global into_table = table + 1;

// run: variables 1 1 41
// run: variables 1 1 42
kernel void variables(int expected) {
    static global int calls;
    CHECK(++launches == expected && ++calls == expected - 40 && into_table[1] == 3);
}

// run: uneven_groups 10x7 4x3 zero:70
kernel void uneven_groups(global int *seen) {
    local int count;
    size_t width = get_group_id(0) == 2 ? 2 : 4, height = get_group_id(1) == 2 ? 1 : 3;
    CHECK(get_local_size(0) == width && get_local_size(1) == height && get_num_groups(0) == 3);
    CHECK(get_enqueued_local_size(0) == 4 && get_local_linear_id() == get_local_id(1) * width + get_local_id(0));
    CHECK(get_global_id(0) == 4 * get_group_id(0) + get_local_id(0) && seen[get_global_linear_id()]++ == 0);
    if (!get_local_linear_id()) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(count == width * height);
}

// run: halves 4 4 zero:16
kernel void halves(global half *data) {
    half third = 1.0h / 3, big = 60000;
    half4 v = (half4)(third, 2, -4, 9);
    CHECK(as_ushort(third) == 0x3555 && isinf(big + big) && sqrt(v.w) == 3 && dot(v.yz, v.yz) == 20);
    CHECK(as_ushort(convert_half_rtp(1.0f / 3)) == 0x3556 && as_ushort(convert_half_rtz(70000)) == 0x7bff);
    CHECK(all(isgreater(v, (half4)1) == (short4)(0, -1, 0, -1)) && as_ushort(sin((half)1)) == 0x3abb);
    CHECK(as_ushort(nextafter((half)1, (half)2)) == 0x3c01 && fma(v.y, v.z, v.w) == 1 && ilogb(v.z) == 2);
    int exponent;
    CHECK(frexp(v.w, &exponent) == 0.5625h && exponent == 4 && isnan(nan((ushort)0)));
    vstore4(v, get_global_id(0), data);
    CHECK(data[4 * get_global_id(0) + 3] == 9);
}

// run: c11_atomics 64 16 zero:8
kernel void c11_atomics(global atomic_long *totals) {
    local atomic_int counter;
    local atomic_float real;
    local atomic_flag flag;
    if (!get_local_id(0)) atomic_init(&counter, -5), atomic_init(&real, 1), atomic_flag_clear(&flag);
    barrier(CLK_LOCAL_MEM_FENCE);
    int seen = atomic_load_explicit(&counter, memory_order_relaxed, memory_scope_work_group);
    while (!atomic_compare_exchange_weak(&counter, &seen, seen + 2)) {}
    CHECK(work_group_reduce_add(!atomic_flag_test_and_set(&flag)) == 1);
    CHECK(work_group_reduce_add(atomic_exchange(&real, 3)) == 46);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_load(&counter) == 27);
    CHECK(atomic_fetch_min(totals + 1, -(1L << 40)) <= 0 && atomic_load(totals + 1) == -(1L << 40));
    atomic_fetch_add_explicit(totals, 1, memory_order_relaxed);
}

// run: release_and_acquire 8 2 zero:1 zero:8
kernel void release_and_acquire(global atomic_int *turn, global int *data) {
    int id = get_global_id(0), mine = 7 - id;
    while (atomic_load_explicit(turn, memory_order_acquire) != mine) {}
    data[mine] = mine ? data[mine - 1] + 1 : 0;
    CHECK(data[mine] == mine);
    if (id % 2) {
        atomic_store_explicit(turn, mine + 1, memory_order_release);
    } else {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        atomic_store_explicit(turn, mine + 1, memory_order_relaxed);
    }
}

// run: lock_within_a_group 16 8 zero:2 zero:2
kernel void lock_within_a_group(global atomic_int *locks, global int *counts) {
    int group = get_group_id(0);
    while (atomic_exchange_explicit(locks + group, 1, memory_order_acquire, memory_scope_work_group)) {}
    counts[group]++;
    atomic_store_explicit(locks + group, 0, memory_order_release, memory_scope_work_group);
}

// run: read_and_write 2x2 2x2 image:2:2:b
kernel void read_and_write(read_write image2d_t image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 old = read_imagef(image, at);
    write_imagef(image, at, old + 1);
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    CHECK(read_imagef(image, (int2)(0, 0)).x == -2);
}

// run: wide_integers 4 4 random:8
kernel void wide_integers(global ulong *seeds) {
    typedef unsigned _BitInt(128) Wide;
    ulong seed = seeds[get_global_id(0)] | 1;
    Wide square = (Wide)seed * seed, more = square + (seed - 1);
    CHECK((ulong)(square >> 64) == mul_hi(seed, seed) && more / seed == seed && more % seed == seed - 1);
    CHECK(more > square && (square << 70 >> 100) == ((ulong)square << 6 >> 36) && square - more == (Wide)1 - seed);
    typedef _BitInt(128) Signed;
    Signed negative = -(Signed)seed * 1000 - 7;
    CHECK(negative < 0 && negative / 1000 == -(Signed)seed && negative % 1000 == -7 && negative >> 127 == -1);
}

// run: expected_value_is_kept_on_success 8 8 zero:8 zero:1
kernel void expected_value_is_kept_on_success(global atomic_int *cells, global int *zero) {
    local int expected;
    if (get_local_id(0) == 0) expected = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_compare_exchange_strong(cells + get_global_id(0), &expected, 5) && expected == 0);
    int stale = *zero;
    CHECK(!atomic_compare_exchange_strong(cells + get_global_id(0), &stale, 6) && stale == 5);
}
