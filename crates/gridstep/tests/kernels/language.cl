// OpenCL C's constructs, checked against PoCL.
#pragma OPENCL FP_CONTRACT OFF

typedef struct { char tag; short2 pair; float weight; long total; uchar bytes[3]; } Record;
typedef union { uint word; uchar4 bytes; float real; ushort halves[2]; } Word;
typedef enum { RED = 1, GREEN = 5, BLUE } Colour;
typedef struct Node { struct Node *next; int value; } Node;

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant struct { float scale; short offsets[2][2]; } table[2] = {{0.5f, {{1, 2}, {3, 4}}}, {2.0f, {{-1, -2}, {-3, -4}}}};
constant char greeting[] = "hello, world";
constant int *constant rows[2] = {primes, primes + 4};

Record make(int i) {
    Record record = {i, (short2)(i, -i), i * 0.5f, (long)i << 33, {1, 2, i}};
    return record;
}

long weigh(Record record, int extra) {
    record.total += extra;
    return record.total + record.tag + record.pair.y + record.bytes[2] + (int)record.weight;
}

// run: structs 96 32 zero:192
kernel void structs(global long *out) {
    int i = get_global_id(0);
    Record records[3] = {make(i), make(i + 1)};
    records[2] = records[i % 2];
    out[i] = weigh(records[i % 3], 7) + records[i % 3].total;
}

// run: unions 64 64 random:64
kernel void unions(global uint *data) {
    Word word = {data[get_global_id(0)]};
    word.bytes = word.bytes.wzxy;
    word.halves[word.bytes.x & 1] ^= 0x5a5a;
    data[get_global_id(0)] = word.word;
}

// run: vectors 32 8 floats:512 zero:128
kernel void vectors(global float16 *data, global int4 *flags) {
    size_t i = get_global_id(0);
    float16 v = data[i];
    v.odd = v.even * 2.0f;
    v.s37 = v.lo.hi.xy + v.sF;
    float3 w = v.s012 - (float3)(1.0f, v.s45);
    v.s89a = w.zxy;
    flags[i] = (v.s0123 > v.s4567) || !(int4)(i, 0, 1, i & 1);
    v.sCDEF = flags[i] ? v.s0123 : -v.s3210;
    data[i] = v;
}

// run: small_integers 128 64 random:128
kernel void small_integers(global char4 *data) {
    char4 v = data[get_global_id(0)];
    short s = v.x * v.y;
    uchar u = v.z;
    v += v.yzwx >> (char4)(1, 2, 3, 9);
    v.w = s / (u | 1) + s % 7 + (u << 3) + (ushort)s / 5;
    data[get_global_id(0)] = v;
}

// run: wide_numbers 64 16 random:128 zero:128
kernel void wide_numbers(global long *data, global double *out) {
    long v = data[get_global_id(0)];
    out[get_global_id(0)] = (double)v / 3.0 + (float)(ulong)v + (v >> 40) % 1000;
    data[get_global_id(0)] = v / 16 + v % 8 + (ulong)v / 1000003 + (v << (v & 127));
}

// run: control_flow 256 128 random:256
kernel void control_flow(global uint *data) {
    uint v = data[get_global_id(0)], sum = 0;
    for (int a = 0; a < 6; a++) {
        if ((v >> a & 3) == 0) continue;
        int b = 0;
        do {
            switch ((v >> (a + b)) & 7) {
            case RED: sum += 1;
            case GREEN: sum *= 3; break;
            case BLUE: goto done;
            case 7: continue;
            default: sum ^= b;
            }
            if (sum > 500) return;
        } while (++b < (v & 3));
    }
done:
    data[get_global_id(0)] = sum;
}

// run: jump_into_a_loop 64 64 iota:64
kernel void jump_into_a_loop(global int *data) {
    int n = data[get_global_id(0)], sum = 0;
    if (n & 1) goto middle;
    while (n > 0) {
        sum += 2 * n;
    middle:
        sum += n--;
    }
    data[get_global_id(0)] = sum;
}

// run: pointers 64 32 iota:64 zero:64 local:128
kernel void pointers(global int *a, global int *b, local int *shared) {
    int i = get_global_id(0), l = get_local_id(0);
    Node nodes[3] = {{nodes + 2, i}, {0, 10}, {nodes + 1, 100}};
    int sum = 0;
    for (Node *node = nodes + i % 3; node; node = node->next) sum += node->value;
    global int *choices[2] = {a + i, b + i};
    *choices[i & 1] += sum + (choices[0] - a);
    local int *mine = (local int *)((uintptr_t)shared + 4 * l);
    *mine = *choices[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    b[i] += shared[31 - l];
}

// run: constants 16 4 zero:16 iota:4
kernel void constants(global int *out, constant int *given) {
    int i = get_global_id(0);
    out[i] = primes[i % 8] * table[i % 2].scale + table[i / 8].offsets[i % 2][i / 2 % 2] + greeting[i % 13] + rows[i % 2][3] + given[i % 4];
}

// run: ids 6x10x4 3x5x2 zero:240
kernel void ids(global uint *out) {
    uint hash = get_work_dim();
    for (uint d = 0; d < 4; d++)
        hash = hash * 31 + get_global_id(d) + 3 * get_local_id(d) + 5 * get_group_id(d) + 7 * get_global_offset(d);
    for (uint d = 0; d < 3; d++) hash = hash * 31 + get_num_groups(d) + 11 * get_local_size(d) + 13 * get_global_size(d);
    out[(get_global_id(2) * 10 + get_global_id(1)) * 6 + get_global_id(0)] = hash;
}

int scan(local int *cells, int value) {
    int l = get_local_id(0);
    for (int gap = 1; gap < get_local_size(0); gap *= 2) {
        cells[l] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l >= gap) value += cells[l - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

// run: barriers_in_calls 600 200 random:600
kernel void barriers_in_calls(global int *data) {
    local int cells[200];
    data[get_global_id(0)] = scan(cells, scan(cells, data[get_global_id(0)] & 15) & 3);
}

// run: calls_a_kernel 200 200 iota:200
kernel void calls_a_kernel(global uint *data) {
    control_flow(data);
    unions(data);
}

// run: atomics 512 64 random:512 zero:8
kernel void atomics(global int *in, global int *out) {
    local int most, count;
    if (get_local_id(0) == 0) most = count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int v = in[get_global_id(0)];
    atomic_max(&most, v);
    atomic_dec(&count);
    atomic_add(out, v);
    atomic_sub(out + 1, v);
    atomic_min(out + 2, v);
    atomic_max((global uint *)out + 3, v);
    atomic_xor(out + 4, v);
    atomic_or(out + 5, v & 0xf0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + 6, most + count);
    for (int seen = 0, now; (now = atomic_cmpxchg(out + 7, seen, seen + 3)) != seen;) seen = now;
}
