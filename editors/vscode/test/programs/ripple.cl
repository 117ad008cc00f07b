// Rings around a point, which fade outwards.
kernel void ripple(global float *heights)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float2 away = (float2)(x - 32, y - 32);
    float r = length(away);
    float height = cos(r / 2) * exp(-r / 24);
    int at = y * 64 + x;
    if (at == 4095)
        at++;
    heights[at] = height;
}
