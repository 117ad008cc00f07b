// The optional warnings. Only the first operation to go wrong is reported.

// run: integers 1 1 zero:4 2147483647
kernel void integers(global int *out, int most) {
    out[0] = (uint)most + 1u + (most - 1) + add_sat(most, 1);
    out[1] = most + 1; // expect: overflow
    out[2] = -most - 2; // expect: overflow
    out[3] = (most / 2) * 3; // expect: overflow
}

// run: conversions 1 1 zero:4 3000000000.0
kernel void conversions(global int *out, float big) {
    out[0] = (uint)big + convert_int_sat(big) + (uint)-0.5f;
    out[1] = big; // expect: overflow
    out[2] = convert_uint(-big); // expect: overflow
}

// run: floats 1 1 zero:4 0.0
kernel void floats(global float *out, float zero) {
    float ratio = zero / zero; // expect: nan
    float huge = 1 / zero; // expect: nan
    out[0] = isnan(ratio + 1 + huge * 2 + normalize((float2)zero).x + NAN);
    out[1] = sqrt(zero - 1); // expect: nan
    out[2] = huge - huge; // expect: nan
}
