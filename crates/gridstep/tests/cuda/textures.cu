// Texture and surface objects.
#include "check.h"

// Element (x, y, z) of each array below is 100 z + 10 y + x.
static float numbered[6][4][4];

static cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    return resource;
}

struct Array {
    cudaArray_t handle;

    Array(size_t height, size_t depth, unsigned flags = 0) {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        OK(cudaMalloc3DArray(&handle, &format, make_cudaExtent(4, height, depth), flags));
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = make_cudaPitchedPtr(numbered, sizeof numbered[0][0], 4, 4);
        copy.dstArray = handle;
        copy.extent = make_cudaExtent(4, height ? height : 1, depth ? depth : 1);
        copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMemcpy3D(&copy));
    }
    ~Array() { OK(cudaFreeArray(handle)); }
    operator cudaResourceDesc() const { return resource_of(handle); }
};

static cudaTextureDesc sampling(cudaTextureAddressMode x, cudaTextureAddressMode y, bool linear, bool normalized) {
    cudaTextureDesc description = {};
    description.addressMode[0] = x;
    description.addressMode[1] = description.addressMode[2] = y;
    description.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
    description.normalizedCoords = normalized;
    return description;
}

static void sample(void (*kernel)(cudaTextureObject_t), const cudaResourceDesc& resource, cudaTextureDesc description) {
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    kernel<<<1, 1>>>(texture);
    OK(cudaDeviceSynchronize());
    OK(cudaDestroyTextureObject(texture));
}

__global__ void clamped(cudaTextureObject_t texture) {
    CHECK(tex2D<float>(texture, 2.9f, 1) == 12 && tex2D<float>(texture, -5, 9) == 30);
    float texel;
    tex2D(&texel, texture, 1, 2);
    CHECK(texel == 21 && tex2DLod<float>(texture, 1, 2, 0) == 21);
}

__global__ void filtered(cudaTextureObject_t texture) {
    CHECK(tex2D<float>(texture, 1.5f, 2.5f) == 21 && tex2D<float>(texture, 1.75f, 2) == 16.25f);
    CHECK(tex2D<float>(texture, 0.8f, 0.5f) == 77 / 256.0f);
    CHECK(tex2D<float>(texture, 4, 1.5f) == 6.5f && tex2D<float>(texture, 9, 1.5f) == 0);
}

__global__ void repeated(cudaTextureObject_t texture) {
    CHECK(tex2D<float>(texture, 1.3f, 1.3f) == 21 && tex2D<float>(texture, -0.1f, -0.1f) == 3);
}

__global__ void gathered(cudaTextureObject_t texture) {
    const float4 corners = tex2Dgather<float4>(texture, 2, 1);
    CHECK(corners.x == 11 && corners.y == 12 && corners.z == 2 && corners.w == 1);
}

__global__ void line(cudaTextureObject_t texture) { CHECK(tex1D<float>(texture, 2) == 1.5f); }
__global__ void volume(cudaTextureObject_t texture) { CHECK(tex3D<float>(texture, 1.5f, 2.5f, 2) == 171); }
__global__ void lines(cudaTextureObject_t texture) { CHECK(tex1DLayered<float>(texture, 2.5f, 1) == 102); }
__global__ void planes(cudaTextureObject_t texture) { CHECK(tex2DLayered<float>(texture, 2, 1.5f, 2) == 211.5f); }

__global__ void cube(cudaTextureObject_t texture) {
    CHECK(texCubemap<float>(texture, 1, 0.2f, 0.7f) == 10 && texCubemap<float>(texture, -1, 0.2f, 0.7f) == 113);
    CHECK(texCubemap<float>(texture, 0.2f, 1, 0.7f) == 232 && texCubemap<float>(texture, 0.2f, -1, 0.7f) == 302);
    CHECK(texCubemap<float>(texture, 0.2f, 0.7f, 1) == 402 && texCubemap<float>(texture, 0.2f, 0.7f, -1) == 501);
}

static void arrays() {
    const cudaTextureDesc nearest = sampling(cudaAddressModeClamp, cudaAddressModeClamp, false, false);
    const cudaTextureDesc linear = sampling(cudaAddressModeBorder, cudaAddressModeClamp, true, false);
    sample(clamped, Array(4, 0), nearest);
    sample(filtered, Array(4, 0), linear);
    sample(repeated, Array(4, 0), sampling(cudaAddressModeWrap, cudaAddressModeMirror, false, true));
    sample(gathered, Array(4, 0, cudaArrayTextureGather), nearest);
    sample(line, Array(0, 0), linear);
    sample(volume, Array(4, 3), linear);
    sample(lines, Array(0, 3, cudaArrayLayered), linear);
    sample(planes, Array(4, 3, cudaArrayLayered), linear);
    sample(cube, Array(4, 6, cudaArrayCubemap), sampling(cudaAddressModeClamp, cudaAddressModeClamp, false, true));
}

__global__ void bytes(cudaTextureObject_t texture) {
    const uchar4 texel = tex1Dfetch<uchar4>(texture, 1);
    CHECK(texel.x == 0 && texel.y == 51 && texel.w == 255 && tex1Dfetch<uchar4>(texture, 2).x == 0);
}

__global__ void fractions(cudaTextureObject_t texture) {
    const float4 texel = tex1Dfetch<float4>(texture, 1);
    CHECK(texel.x == 0 && near(texel.y, 0.2, 1e-6) && texel.w == 1);
}

static void device_memory() {
    DeviceArray<uchar4> colours({{1, 2, 3, 4}, {0, 51, 7, 255}});
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {colours.data, cudaCreateChannelDesc<uchar4>(), 2 * sizeof(uchar4)};
    cudaTextureDesc description = {};
    sample(bytes, resource, description);
    description.readMode = cudaReadModeNormalizedFloat;
    sample(fractions, resource, description);

    void* rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 16, 4));
    OK(cudaMemcpy2D(rows, pitch, numbered, 16, 16, 4, cudaMemcpyHostToDevice));
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {rows, cudaCreateChannelDesc<float>(), 4, 4, pitch};
    sample(clamped, resource, sampling(cudaAddressModeClamp, cudaAddressModeClamp, false, false));
    OK(cudaFree(rows));
}

__global__ void paint(cudaSurfaceObject_t surface) {
    const short x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(make_short2(x, -y), surface, x * sizeof(short2), y);
    surf2Dwrite(make_short2(9, 9), surface, 400, y, cudaBoundaryModeZero);
}

__global__ void inspect(cudaSurfaceObject_t surface) {
    CHECK(surf2Dread<short2>(surface, 8, 1).y == -1 && surf2Dread<unsigned>(surface, 8, 1) == 0xffff0002);
    CHECK(surf2Dread<short2>(surface, 400, 9, cudaBoundaryModeClamp).x == 3);
    CHECK(surf2Dread<int>(surface, 4, -1, cudaBoundaryModeZero) == 0);
}

__global__ void negate(cudaSurfaceObject_t surface) {
    float value;
    surf3Dread(&value, surface, 4, 2, threadIdx.x);
    surf3Dwrite(-value, surface, 4, 2, threadIdx.x);
}

__global__ void negated(cudaTextureObject_t texture) { CHECK(tex3D<float>(texture, 1, 2, 2) == -221); }

static void surfaces() {
    cudaArray_t array;
    cudaSurfaceObject_t surface;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<short2>();
    OK(cudaMallocArray(&array, &format, 4, 3, cudaArraySurfaceLoadStore));
    cudaResourceDesc resource = resource_of(array);
    OK(cudaCreateSurfaceObject(&surface, &resource));
    paint<<<1, dim3(4, 3)>>>(surface);
    inspect<<<1, 1>>>(surface);
    short2 painted[3][4];
    OK(cudaMemcpy2DFromArray(painted, 16, array, 0, 0, 16, 3, cudaMemcpyDeviceToHost));
    CHECK(painted[2][3].x == 3 && painted[2][3].y == -2);
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(array));

    const Array numbers(4, 3, cudaArraySurfaceLoadStore);
    resource = numbers;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    negate<<<1, 3>>>(surface);
    sample(negated, resource, sampling(cudaAddressModeClamp, cudaAddressModeClamp, false, false));
    OK(cudaDestroySurfaceObject(surface));
}

int main() {
    for (int index = 0; index < 96; index++) {
        const int x = index % 4, y = index / 4 % 4, z = index / 16;
        numbered[z][y][x] = 100 * z + 10 * y + x;
    }
    arrays();
    device_memory();
    surfaces();
    return finish();
}
