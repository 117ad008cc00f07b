#include "../clhost.h"

int main(void)
{
    float pixels[4 * 4], picked[4];
    int channels[4] = {0, 3, 4, 1};
    ramp_float(pixels, 4 * 4);
    setup();
    cl_kernel k = new_kernel("select_channel");
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof picked, NULL);
    arg_mem(k, 0, new_buffer(CL_MEM_READ_ONLY, sizeof pixels, pixels));
    arg_mem(k, 1, new_buffer(CL_MEM_READ_ONLY, sizeof channels, channels));
    arg_mem(k, 2, out);
    launch(k, 4, 4);
    read_buffer(out, sizeof picked, picked);
    return teardown();
}
