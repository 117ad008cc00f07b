typedef struct { char tag; float2 at; int weights[2]; } Point;

kernel void everything(global float *out, global const int *listed, constant short *constants, global const Point *points,
                       Point one, int4 vector, double real, local float *scratch, global const uchar *noise,
                       global const float *absent, global const int *again, read_only image2d_t picture, sampler_t sampler) {
    int i = get_global_id(0) - get_global_offset(0);
    scratch[i] = points[i % 2].at.y + points[i % 2].tag + one.weights[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 pixel = read_imagef(picture, sampler, (int2)(i, 0));
    out[i] = scratch[3 - i] + listed[i] * again[i] + constants[i] + vector.w * SCALE + (float)real + noise[i] + pixel.x + !absent;
}
