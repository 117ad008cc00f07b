// An ordinary OpenCL program with an ordinary bug. On most devices it prints the right answer.
//     cc -g saxpy.c -o saxpy -lOpenCL && gridstep run ./saxpy saxpy.cl
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1000, GROUP = 64 };

int main(int argc, char **argv)
{
    static char text[4096];
    FILE *file = fopen(argc > 1 ? argv[1] : "saxpy.cl", "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        fprintf(stderr, "usage: saxpy PATH/TO/saxpy.cl\n");
        return 2;
    }
    fclose(file);

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        fprintf(stderr, "there is no OpenCL device\n");
        return 2;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL))
        return 2;
    cl_kernel kernel = clCreateKernel(program, "saxpy", NULL);

    float a = 2, values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    clSetKernelArg(kernel, 0, sizeof x, &x);
    clSetKernelArg(kernel, 1, sizeof y, &y);
    clSetKernelArg(kernel, 2, sizeof a, &a);

    size_t local = GROUP, global = (COUNT + GROUP - 1) / GROUP * GROUP;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    printf("y[%d] = %g\n", COUNT - 1, values[COUNT - 1]);

    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
