// A million work-items write 64 bytes each.
float mixed(float x, int turn)
{
    return x * 0.5f + turn;
}

kernel void spread(global float4 *out)
{
    size_t i = get_global_id(0);
    for (int k = 0; k < 4; k++)
        out[4 * i + k] = (float4)(i, k, 1, 2);
    float x = out[4 * i].x;
    for (int turn = 0; turn < 2; turn++)
        x = mixed(x, turn);
    out[4 * i].w = x;
}
