// Kernels that cannot run to their end.
#define I get_global_id(0)

// run: counter_too_narrow 4096 64 zero:4096
kernel void counter_too_narrow(global int *out) {
    for (uchar k = 0; k < 256 + I; k++) {} // expect: hang
    out[I] = 1;
}

// run: short_counter_too_narrow 64 64 zero:64
kernel void short_counter_too_narrow(global int *out) {
    for (ushort k = 0; k < 70000 + I; k++) out[I] = k & 1; // expect: hang
}

// run: flag_never_set 256 64 zero:1
kernel void flag_never_set(volatile global int *flag) {
    while (*flag == 0) {} // expect: hang
}

// run: lock_never_freed 2 1 zero:1 zero:1
kernel void lock_never_freed(global int *lock, global int *out) {
    while (atomic_xchg(lock, 1)) *out = 1; // expect: hang
}

// run: waits_across_a_barrier 128 128 zero:1
kernel void waits_across_a_barrier(global int *flag) {
    if (I == 0) while (atomic_or(flag, 0) == 0) {} // expect: hang
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I == 100) atomic_inc(flag);
}

// run: trap 4 4 iota:4
kernel void trap(global int *data) {
    if (data[I] == 2) __builtin_trap(); // expect: assertion
    barrier(CLK_LOCAL_MEM_FENCE);
}

int descend(int depth) {
    return descend(depth + 1) + 1; // expect: unsupported
}

// run: endless_recursion 1 1 zero:1
kernel void endless_recursion(global int *out) {
    *out = descend(0);
}

// run: assembly 1 1
kernel void assembly(void) {
    __asm__ volatile("nop"); // expect: unsupported
}
