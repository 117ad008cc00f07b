// Integers of 128 bits, which SPIR-V lacks.

// run: long_long_and_floats 32 32 random:32 zero:384
kernel void long_long_and_floats(global int *in, global long *out) {
    int i = get_global_id(0);
    long long wide = ((long long)in[i] << 3 * i) + (i & 1), tie = (0x1000001LL << 3 * i) + (i & 1);
    long long back = in[i] * ldexp(0.01, 3 * i);
    out += 6 * i;
    out[0] = as_long((double)wide);
    out[1] = as_long((float2)((float)tie, (float)-tie));
    out[2] = as_long((double)(unsigned long long)wide);
    out[3] = back;
    out[4] = back >> 64;
    out[5] = (unsigned long long)fabs((float)wide) >> 40;
}
