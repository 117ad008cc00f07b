/* One launch of one kernel. Build it with `nvcc host.cu` or `gridstep cc host.cu`, and the launch file's options. */

typedef void *Memory;

static void *arguments[1024];

HELPER void succeed(cudaError_t status, const char *doing) { require(status == cudaSuccess, doing, cudaGetErrorString(status)); }

HELPER Memory new_buffer(struct Array *array, int, int is_filled) {
    Memory buffer;
    succeed(cudaMalloc(&buffer, array->size), "allocate a buffer:");
    if (is_filled) succeed(cudaMemcpy(buffer, array->bytes, array->size, cudaMemcpyHostToDevice), "fill a buffer:");
    return buffer;
}

HELPER void pass(int index, size_t, void *value) { arguments[index] = value; }

HELPER void launch(const void *kernel, dim3 grid, dim3 block, int shared) {
    if (shared > 48 << 10) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
    succeed(cudaLaunchKernel(kernel, grid, block, arguments, shared, 0), "launch:");
    succeed(cudaDeviceSynchronize(), "finish the launch:");
}

HELPER void download(Memory memory, struct Array *array) {
    succeed(cudaMemcpy(array->bytes, memory, array->size, cudaMemcpyDeviceToHost), "read a result:");
}

HELPER void release(Memory memory, struct Array *array) {
    cudaFree(memory);
    free(array->bytes);
}
