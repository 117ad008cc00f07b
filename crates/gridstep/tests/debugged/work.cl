#include "util.h"
typedef struct { int a; float b; } Pair;
constant int table[4] = {10, 20, 30, 40};

Pair make(int a, float b)
{
    Pair p;
    p.a = a;
    p.b = b;
    return p;
}

kernel void work(global const float *in, global float *out, local float *tile, int n)
{
    int gid = get_global_id(0);
    int lid = get_local_id(0);
    local int unused;
    float4 v = (float4)(1, 2, 3, gid);
    float x = in[gid];
    tile[lid] = twice(x) + table[lid % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 3; k++) {
        float t = tile[(lid + k) % get_local_size(0)];
        sum += t;
    }
    Pair p = make(gid, sum);
    if (gid < n)
        out[gid] = p.b + scale(v, 2).w;
}
