/* Launches `work` twice. The tests know the numbers of its lines. */
#include "prelude.h"

int main(int argc, char **argv) {
    static char text[4096];
    size_t items = 512, group = 128;
    float values[512];
    int count = items;
    for (int i = 0; i < count; i++) values[i] = i;
    ASSERT(fread(text, 1, sizeof text - 1, fopen("work.cl", "r")));
    start();
    cl_kernel kernel = clCreateKernel(build(text), "work", NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof values, NULL, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, sizeof values, NULL, NULL);
    clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof in, &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    clSetKernelArg(kernel, 2, group * sizeof(float), NULL);
    clSetKernelArg(kernel, 3, sizeof count, &count);
    for (int round = 0; round < 2; round++) {
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
        printf("round %d: %g %g\n", round, values[0], values[5]);
        fflush(stdout);
    }
    return clReleaseMemObject(in) || clReleaseMemObject(out);
}
