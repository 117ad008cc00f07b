// Races that are reported only under --strict-races.
#define I get_global_id(0)

// run: one_value 128 32 zero:1
kernel void one_value(global int *flag) {
    *flag = 1; // expect: data-race
}

// run: one_value_in_local_memory 32 32 zero:32
kernel void one_value_in_local_memory(global int *out) {
    local int flag;
    flag = out[I] + 1; // expect: data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = flag;
}

// run: seed_of_a_swap 64 32 zero:1
kernel void seed_of_a_swap(global int *sum) {
    int seen, now = *sum; // expect: data-race
    do {
        seen = now;
        now = atomic_cmpxchg(sum, seen, as_int(as_float(seen) + 1)); // expect: data-race
    } while (now != seen);
}

// run: volatile_in_global_memory 64 32 zero:1 zero:64
kernel void volatile_in_global_memory(volatile global int *latest, global int *out) {
    *latest = I; // expect: data-race
    out[I] = *latest >= 0; // expect: data-race
}

int peek(global int *p) { return *p; } // expect: data-race
bool swap(global int *p, int old, int new) { return atomic_cmpxchg(p, old, new) == old; } // expect: data-race

// run: seed_through_calls 64 32 zero:1
kernel void seed_through_calls(global int *sum) {
    int old;
    do old = peek(sum);
    while (!swap(sum, old, old + 2));
}
