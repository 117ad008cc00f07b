// verify: --local 64 --groups 4

void order(local uint *a, local uint *b, bool rises) {
    uint x = *a, y = *b;
    if ((x > y) == rises) {
        *a = y;
        *b = x;
    }
}

// data-race: `partner > l` -> `partner != l`
kernel void bitonic_local(global uint *keys) {
    local uint t[64];
    uint l = get_local_id(0);
    t[l] = keys[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 2; k <= 64; k <<= 1)
        for (uint j = k >> 1; j > 0; j >>= 1) {
            uint partner = l ^ j;
            if (partner > l) order(&t[l], &t[partner], (l & k) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    keys[get_global_id(0)] = t[l];
}

// data-race: `(l & (stride - 1))` -> `(l & stride)`
kernel void bitonic_merge(global uint *keys) {
    local uint t[192];
    uint l = get_local_id(0), base = get_group_id(0) * 128;
    t[l] = keys[base + l];
    t[l + 64] = keys[base + l + 64];
    for (uint stride = 64; stride > 0; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint at = 2 * l - (l & (stride - 1));
        order(&t[at], &t[at + stride], true);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[base + l] = t[l];
    keys[base + l + 64] = t[l + 64];
}

// barrier-divergence: `phase < phases` -> `phase < phases - l`
kernel void odd_even(global uint *keys, int phases) {
    local uint t[128];
    int l = get_local_id(0);
    vstore2(vload2(get_global_id(0), keys), l, t);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int phase = 0; phase < phases; phase++) {
        int at = 2 * l + phase % 2;
        if (at + 1 < 128) order(t + at, t + at + 1, true);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore2(vload2(l, t), get_global_id(0), keys);
}

// data-race: `partner <= i` -> `partner == i`
kernel void bitonic_step(global int *keys, uint j, uint k) {
    uint i = get_global_id(0), partner = i ^ j;
    if (partner <= i) return;
    int a = keys[i], b = keys[partner];
    if ((a > b) == ((i & k) == 0)) {
        keys[i] = b;
        keys[partner] = a;
    }
}

// data-race: `j > 0 &&` -> `j >= 0 && get_global_id(0) > 0 &&`
kernel void insertion_sort_rows(global int *rows) {
    global int *row = rows + get_global_id(0) * 100;
    for (int i = 1; i < 100; i++) {
        int key = row[i], j = i;
        for (; j > 0 && row[j - 1] > key; j--) row[j] = row[j - 1];
        row[j] = key;
    }
}

// data-race: `rank[i] = low` -> `rank[low] = i`
kernel void merge_ranks(global const int *a, global const int *b, global int *rank, int n) {
    int i = get_global_id(0), low = 0, high = n;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (b[middle] < a[i]) low = middle + 1;
        else high = middle;
    }
    rank[i] = low;
}
