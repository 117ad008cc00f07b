/* Draws a picture with ripple.cl. */
#include "prelude.h"

int main(void) {
    static char text[4096];
    size_t size[] = {64, 64}, group[] = {8, 8};
    ASSERT(fread(text, 1, sizeof text - 1, fopen("ripple.cl", "r")));
    start();
    cl_kernel kernel = clCreateKernel(build(text), "ripple", NULL);
    cl_mem heights = clCreateBuffer(context, CL_MEM_READ_WRITE, 64 * 64 * sizeof(float), NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof heights, &heights);
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, group, 0, NULL, NULL);
    clFinish(queue);
    return clReleaseMemObject(heights);
}
