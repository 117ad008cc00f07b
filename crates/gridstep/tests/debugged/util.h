float twice(float x)
{
    float y = x * 2;
    return y;
}
float4 scale(float4 v, float f) { return v * f; }
