// A matrix whose table of rows was copied to the device, though the rows were not.
//     gridstep cc rows.cu -o rows && gridstep run ./rows
#include <cstdlib>

constexpr int SIDE = 4;

__global__ void clear(float **rows)
{
    rows[blockIdx.x][threadIdx.x] = 0;
}

int main()
{
    float *rows[SIDE], **table;
    for (auto &row : rows)
        row = (float *)malloc(SIDE * sizeof(float));
    cudaMalloc(&table, sizeof rows);
    cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
    clear<<<SIDE, SIDE>>>(table);
    cudaFree(table);
}
