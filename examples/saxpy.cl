// y = a * x + y. The host rounds the launch up to whole groups, and the kernel forgets to test its index.
kernel void saxpy(global const float *x, global float *y, float a)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
