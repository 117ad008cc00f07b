#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

static const char *source = R"(
kernel void run(global int *data) {
    int i = get_global_id(0) + 4 * get_global_id(1);

    data[i] = i * i;
    printf("item %d\n", i);
    data[i] += 1;
}
)";

int main() {
    cl::Context context(CL_DEVICE_TYPE_ALL);
    cl::CommandQueue queue(context);
    cl::Buffer data(context, CL_MEM_READ_WRITE, 16 * sizeof(int));
    cl::Kernel kernel(cl::Program(context, source, true), "run");
    kernel.setArg(0, data);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(4, 4), cl::NDRange(2, 2));
    return queue.finish();
}
