/* Launches the kernels of an OpenCL C file as its comments say, and prints a hash of each buffer afterwards.
 *
 *     // options: BUILD-OPTIONS
 *     // run: KERNEL GLOBAL LOCAL ARGUMENT...
 *
 * A size is N, NxM or NxMxK. An argument is a number, a float with a point in it, `null`, `local:BYTES`,
 * `image:WIDTH:HEIGHT:r|w|b`, or a buffer of 4-byte words: `zero:N`, `iota:N`, `floats:N`, `random:N` or `undefined:N`.
 * With DUMP set, the words themselves are printed.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(ok) ((ok) ? (void)0 : (fprintf(stderr, "run_kernels.c:%d: %s\n", __LINE__, #ok), exit(2)))

static cl_context context;
static cl_command_queue queue;
static cl_program program;

struct Memory {
    cl_mem handle;
    size_t words, width, height;
};

static cl_uint word(const char *sort, size_t index) {
    union { float real; cl_uint bits; } number = {0.25f * index - 3};
    cl_uint mixed = (index + 1) * 2654435761u;
    if (!strcmp(sort, "floats") || !strcmp(sort, "image")) return number.bits;
    if (!strcmp(sort, "random")) return (mixed ^ mixed >> 15) * 2246822519u;
    return strcmp(sort, "iota") ? 0 : index;
}

static struct Memory new_memory(const char *text) {
    struct Memory memory = {0};
    char sort[16], access = 0;
    CHECK(sscanf(text, "%15[a-z]:%zu:%zu:%c", sort, &memory.width, &memory.height, &access) >= 2);
    memory.words = access ? 4 * memory.width * memory.height : memory.width;
    cl_uint *data = strcmp(sort, "undefined") ? malloc(4 * memory.words) : NULL;
    for (size_t i = 0; data && i < memory.words; i++) data[i] = word(sort, i);
    cl_mem_flags flags = data ? CL_MEM_COPY_HOST_PTR : 0;
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = memory.width, .image_height = memory.height};
    memory.handle = access ? clCreateImage(context, flags | (access == 'r' ? CL_MEM_READ_ONLY : access == 'w' ? CL_MEM_WRITE_ONLY : 0), &format, &shape, data, NULL)
                           : clCreateBuffer(context, flags, 4 * memory.words, data, NULL);
    CHECK(memory.handle);
    free(data);
    return memory;
}

static void print_and_release(struct Memory memory) {
    cl_uint *data = malloc(4 * memory.words), hash = 0;
    size_t origin[3] = {0}, region[3] = {memory.width, memory.height, 1};
    CHECK(!(memory.height ? clEnqueueReadImage(queue, memory.handle, CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL)
                          : clEnqueueReadBuffer(queue, memory.handle, CL_TRUE, 0, 4 * memory.words, data, 0, NULL, NULL)));
    for (size_t i = 0; i < memory.words; i++) {
        hash = (hash ^ data[i] ^ hash >> 13) * 16777619u + 1;
        if (getenv("DUMP")) printf(" %x", data[i]);
    }
    printf(" [%08x]", hash);
    free(data);
    clReleaseMemObject(memory.handle);
}

static void run(char *line) {
    size_t global[3], local[3];
    struct Memory memory[16];
    int count = 0;
    const char *name = strtok(line, " ");
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    int dimensions = sscanf(strtok(NULL, " "), "%zux%zux%zu", global, global + 1, global + 2);
    CHECK(kernel && dimensions == sscanf(strtok(NULL, " "), "%zux%zux%zu", local, local + 1, local + 2));
    const char *text;
    for (cl_uint index = 0; (text = strtok(NULL, " ")); index++) {
        int whole = atoi(text);
        float real = atof(text);
        if (!strcmp(text, "null")) {
            CHECK(!clSetKernelArg(kernel, index, sizeof(cl_mem), NULL));
        } else if (!strncmp(text, "local:", 6)) {
            CHECK(!clSetKernelArg(kernel, index, atoi(text + 6), NULL));
        } else if (strchr(text, ':')) {
            memory[count] = new_memory(text);
            CHECK(!clSetKernelArg(kernel, index, sizeof(cl_mem), &memory[count++].handle));
        } else {
            CHECK(!clSetKernelArg(kernel, index, 4, strchr(text, '.') ? (void *)&real : &whole));
        }
    }
    fflush(stdout);
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL) && !clFinish(queue));
    printf("%s:", name);
    for (int i = 0; i < count; i++) print_and_release(memory[i]);
    printf("\n");
    clReleaseKernel(kernel);
}

int main(int argc, char **argv) {
    static char text[1 << 22];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    CHECK(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
    cl_platform_id platform;
    cl_device_id device;
    CHECK(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    char options[256] = "";
    if (strstr(text, "// options: ")) sscanf(strstr(text, "// options: ") + 12, "%255[^\r\n]", options);
    CHECK(!clBuildProgram(program, 1, &device, argc > 2 ? argv[2] : options, NULL, NULL));
    for (char *line = text; (line = strstr(line, "// run: ")); line++) {
        char copy[256];
        CHECK(sscanf(line + 8, "%255[^\r\n]", copy) == 1);
        run(copy);
    }
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
