/* Takes one channel from each pixel.
 * Fault: one input asks for channel 4, and a float4 has channels 0 to 3. */
__kernel void select_channel(__global const float4 *pixels, __global const int *channels, __global float *picked)
{
    size_t i = get_global_id(0);
    float4 colour = pixels[i];
    int channel = channels[i];
    picked[i] = colour[channel]; // expect: out-of-bounds
}
