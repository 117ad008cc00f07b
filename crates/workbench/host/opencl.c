/* One launch of one kernel. Build it with: cc host.c -lOpenCL
 * An argument names part of a device, of its platform or of its vendor. Otherwise the first device is taken. */
#define _GNU_SOURCE

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef cl_mem Memory;

struct Image {
    cl_mem_object_type kind;
    cl_channel_order order;
    cl_channel_type type;
    size_t pixels[3], depth, layers;
};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_int code;
/* gridstep finds reads of memory that was never written. Other drivers leave anything there, so they get zeros. */
static int finds_undefined_reads;

HELPER void succeed(cl_int status, const char *doing) {
    char text[32];
    snprintf(text, sizeof text, "(error %d)", status);
    require(status == CL_SUCCESS, doing, text);
}

HELPER void open_device(const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint platform = 0; platform < platform_count && platform < 16 && !device; platform++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        char texts[4][1024] = {""};
        clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, 16, devices, &count);
        clGetPlatformInfo(platforms[platform], CL_PLATFORM_NAME, sizeof texts[1], texts[1], NULL);
        clGetPlatformInfo(platforms[platform], CL_PLATFORM_VENDOR, sizeof texts[2], texts[2], NULL);
        clGetPlatformInfo(platforms[platform], CL_PLATFORM_VERSION, sizeof texts[3], texts[3], NULL);
        finds_undefined_reads = strstr(texts[3], "gridstep") != NULL;
        for (cl_uint index = 0; index < count && index < 16 && !device; index++) {
            cl_device_type type = 0;
            clGetDeviceInfo(devices[index], CL_DEVICE_NAME, sizeof texts[0], texts[0], NULL);
            clGetDeviceInfo(devices[index], CL_DEVICE_TYPE, sizeof type, &type, NULL);
            strcpy(texts[3], type & CL_DEVICE_TYPE_GPU ? "gpu" : "cpu");
            for (int text = 0; text < 4; text++)
                if (strcasestr(texts[text], wanted)) device = devices[index];
        }
    }
    require(device != NULL, "find an OpenCL device", wanted);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    succeed(code, "create a context");
    queue = clCreateCommandQueue(context, device, 0, &code);
    succeed(code, "create a queue");
}

HELPER void build(const char **lines, cl_uint count, const char *options, const char *name) {
    cl_program program = clCreateProgramWithSource(context, count, lines, NULL, &code);
    succeed(code, "create the program");
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        require(0, "build the program:\n", log);
    }
    kernel = clCreateKernel(program, name, &code);
    succeed(code, "create the kernel");
}

HELPER Memory new_buffer(struct Array *array, cl_mem_flags flags, int is_filled) {
    void *content = is_filled || !finds_undefined_reads ? array->bytes : NULL;
    Memory buffer = clCreateBuffer(context, flags | (content ? CL_MEM_COPY_HOST_PTR : 0), array->size, content, &code);
    succeed(code, "create a buffer");
    return buffer;
}

HELPER Memory new_image(struct Array *array, cl_mem_flags flags, int is_filled, struct Image image) {
    void *content = is_filled || !finds_undefined_reads ? array->bytes : NULL;
    cl_image_format format = {image.order, image.type};
    cl_image_desc shape = {.image_type = image.kind, .image_width = image.pixels[0], .image_height = image.pixels[1],
                           .image_depth = image.depth, .image_array_size = image.layers};
    memcpy(array->pixels, image.pixels, sizeof image.pixels);
    Memory memory = clCreateImage(context, flags | (content ? CL_MEM_COPY_HOST_PTR : 0), &format, &shape, content, &code);
    succeed(code, "create an image");
    return memory;
}

HELPER cl_sampler new_sampler(cl_bool is_normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    cl_sampler sampler = clCreateSampler(context, is_normalized, addressing, filter, &code);
    succeed(code, "create a sampler");
    return sampler;
}

HELPER void pass(cl_uint index, size_t size, const void *value) {
    succeed(clSetKernelArg(kernel, index, size, value), "pass an argument");
}

HELPER void launch(cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local) {
    succeed(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, NULL), "launch");
    succeed(clFinish(queue), "finish the launch");
}

HELPER void download(Memory memory, struct Array *array) {
    const size_t origin[3] = {0, 0, 0};
    if (array->pixels[0])
        code = clEnqueueReadImage(queue, memory, CL_TRUE, origin, array->pixels, 0, 0, array->bytes, 0, NULL, NULL);
    else
        code = clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, array->size, array->bytes, 0, NULL, NULL);
    succeed(code, "read a result");
}

HELPER void release(Memory memory, struct Array *array) {
    clReleaseMemObject(memory);
    free(array->bytes);
}
