// Components that are chosen by a subscript. A kernel with no mark is correct, and prints what it finds to be wrong.
// options: -w
#define I get_global_id(0)

typedef struct { float4 first, second; } Pair;

// run: write_in_a_variable 1 1 zero:1 7
kernel void write_in_a_variable(global float *out, int n) {
    float4 v = 0;
    v[n] = 1; // expect: out-of-bounds
    *out = v.x;
}

// run: constant_index 1 1 zero:1
kernel void constant_index(global float *out) {
    float4 v = 0;
    *out = v[4]; // expect: out-of-bounds
}

// run: read_lands_in_the_next_member 1 1 zero:1 5
kernel void read_lands_in_the_next_member(global float *out, int n) {
    Pair pair = {(float4)(1), (float4)(2)};
    *out = pair.first[n]; // expect: out-of-bounds
}

// run: write_lands_in_the_next_element 1 1 zero:8 5
kernel void write_lands_in_the_next_element(global float4 *data, int n) {
    data[0][n] = 1; // expect: out-of-bounds
}

// run: padding_of_three 1 1 zero:1 3
kernel void padding_of_three(global float *out, int n) {
    float3 v = 0;
    *out = v[n]; // expect: out-of-bounds
}

// run: in_a_temporary 1 1 zero:4 4
kernel void in_a_temporary(global float4 *data, int n) {
    data[0].x = (data[0] + 1)[n]; // expect: out-of-bounds
}

// run: a_component_each 4 4 zero:4
kernel void a_component_each(global int4 *data) {
    data[0][I] += 1;
    if (data[0][I] != 1) printf("wrong sum\n");
}

// run: in_range 4 4 iota:4
kernel void in_range(global int4 *data) {
    int4 v = data[0];
    int3 three = v.xyz;
    uchar i = I;
    if (v[i] != i || v.wzyx[i] != 3 - i || three[i % 3] != i % 3) printf("wrong component\n");
    if ((v++)[i] != i || v[i] != i + 1) printf("wrong order\n");
    if (i > 3 && v[7]) printf("wrong branch\n");
}
