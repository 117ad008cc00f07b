/* Launches the kernel of debugged.cl once, and checks its last result. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
    static char text[4096];
    size_t items = 1 << 20, group = 256;
    FILE *file = fopen("debugged.cl", "r");
    cl_platform_id platform;
    cl_device_id device;
    if (!file || !fread(text, 1, sizeof text - 1, file) || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "spread", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, 64 * items, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    float last[4] = {0};
    clEnqueueReadBuffer(queue, out, CL_TRUE, 64 * (items - 1), sizeof last, last, 0, NULL, NULL);
    return clReleaseMemObject(out) || last[3] != (items - 1) * 0.25f + 1;
}
