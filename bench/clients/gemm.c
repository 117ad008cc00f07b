// Multiplies two matrices with CLBlast, and checks the product.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

enum { N = 256 };

int main(void) {
    static float a[N][N], b[N][N], c[N][N];
    for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 7, b[i / N][i % N] = i % 5;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem in[3];
    for (int k = 0; k < 3; k++)
        in[k] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, k == 0 ? a : k == 1 ? b : c, NULL);
    if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, N, N, N, 1, in[0], 0, N, in[1], 0,
                     N, 0, in[2], 0, N, &queue, NULL))
        return 3;
    clEnqueueReadBuffer(queue, in[2], CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);
    for (int i = 0; i < N * N; i++) {
        for (int k = 0; k < N; k++) c[i / N][i % N] -= a[i / N][k] * b[k][i % N];
        if (c[i / N][i % N] != 0) return 3;
    }
    for (int k = 0; k < 3; k++) clReleaseMemObject(in[k]);
    // Oclgrind crashes if CLBlast releases its programs as the process exits.
    CLBlastClearCache();
}
