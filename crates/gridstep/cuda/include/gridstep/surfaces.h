// Reads and writes through surface objects. They move raw bytes, and count x in bytes.
#pragma once

#include "images.h"

namespace __gridstep {

// The elements of a surface's image, whose channels are unsigned integers.
struct surface_elements {
    void* image;
    int channel_bytes, bytes;

    __GRIDSTEP_DEVICE explicit surface_elements(cudaSurfaceObject_t surface) : image(image_of(surface)) {
        constexpr int cl_r = 0x10b0, cl_rg = 0x10b2, cl_unsigned_int8 = 0x10da;
        const int order = __gridstep_get_image_channel_order(image);
        channel_bytes = 1 << (__gridstep_get_image_channel_data_type(image) - cl_unsigned_int8);
        bytes = channel_bytes * (order == cl_r ? 1 : order == cl_rg ? 2 : 4);
    }

    // The nearest place at which `size` bytes lie inside the surface. Layers take the first axis that is unused.
    __GRIDSTEP_DEVICE ints clamped(ints at, int size) const {
        const int height = __gridstep_get_image_height(image), layers = __gridstep_get_image_array_size(image);
        const int rows = height > 1 ? height : __gridstep_max(layers, 1);
        const int slices = __gridstep_max(__gridstep_max(__gridstep_get_image_depth(image), layers), 1);
        return ints{__gridstep_clamp(at.x, 0, __gridstep_get_image_width(image) * bytes - size),
                    __gridstep_clamp(at.y, 0, rows - 1), __gridstep_clamp(at.z, 0, slices - 1), 0};
    }

    // Applies the boundary mode, and says if the access goes ahead. Under a trap the engine reports it.
    __GRIDSTEP_DEVICE bool admits(ints& at, int size, cudaSurfaceBoundaryMode mode) const {
        if (mode == cudaBoundaryModeTrap) return true;
        const ints inside = clamped(at, size);
        if (mode == cudaBoundaryModeClamp) at = inside;
        return at.x == inside.x && at.y == inside.y && at.z == inside.z;
    }

    // The element that holds the byte at `offset` from `at`, and that byte's channel and its shift within it.
    __GRIDSTEP_DEVICE ints element(ints at, int offset) const {
        return ints{(at.x + offset) >> __gridstep_ctz(bytes), at.y, at.z, 0};
    }
    __GRIDSTEP_DEVICE int channel(ints at, int offset) const { return ((at.x + offset) & (bytes - 1)) / channel_bytes; }
    __GRIDSTEP_DEVICE int shift(ints at, int offset) const { return 8 * ((at.x + offset) & (channel_bytes - 1)); }
};

template <class Value>
__GRIDSTEP_DEVICE Value surface_read(cudaSurfaceObject_t surface, ints at, cudaSurfaceBoundaryMode mode) {
    const surface_elements elements(surface);
    unsigned char bytes[sizeof(Value)] = {};
    if (elements.admits(at, sizeof bytes, mode)) {
        uints colour = 0;
        for (int offset = 0; offset < int(sizeof bytes); offset++) {
            if (offset % elements.bytes == 0) {
                colour = __gridstep_read_imageui(elements.image, elements.element(at, offset));
            }
            bytes[offset] = colour[elements.channel(at, offset)] >> elements.shift(at, offset);
        }
    }
    return __builtin_bit_cast(Value, bytes);
}

template <class Value>
__GRIDSTEP_DEVICE void surface_write(Value value, cudaSurfaceObject_t surface, ints at, cudaSurfaceBoundaryMode mode) {
    const surface_elements elements(surface);
    const int size = sizeof value;
    if (!elements.admits(at, size, mode)) return;
    const unsigned char* bytes = reinterpret_cast<const unsigned char*>(&value);
    // A value that is smaller than an element leaves the rest of it as it was.
    uints colour = size < elements.bytes ? __gridstep_read_imageui(elements.image, elements.element(at, 0)) : uints(0);
    for (int offset = 0; offset < size; offset++) {
        const int channel = elements.channel(at, offset), shift = elements.shift(at, offset);
        colour[channel] = (colour[channel] & ~(0xffu << shift)) | unsigned(bytes[offset]) << shift;
        if ((offset + 1) % elements.bytes == 0 || offset + 1 == size) {
            __gridstep_write_imageui(elements.image, elements.element(at, offset), colour);
        }
    }
}

} // namespace __gridstep

#define __GRIDSTEP_SURFACE(name, y, z, ...) \
    template <class Value> \
    __GRIDSTEP_DEVICE Value name##read(cudaSurfaceObject_t surface, __VA_ARGS__, \
                                       cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        return __gridstep::surface_read<Value>(surface, __gridstep::ints{x, y, z, 0}, mode); \
    } \
    template <class Value> \
    __GRIDSTEP_DEVICE void name##read(Value* value, cudaSurfaceObject_t surface, __VA_ARGS__, \
                                      cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        *value = __gridstep::surface_read<Value>(surface, __gridstep::ints{x, y, z, 0}, mode); \
    } \
    template <class Value> \
    __GRIDSTEP_DEVICE void name##write(Value value, cudaSurfaceObject_t surface, __VA_ARGS__, \
                                       cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        __gridstep::surface_write(value, surface, __gridstep::ints{x, y, z, 0}, mode); \
    }
__GRIDSTEP_SURFACE(surf1D, 0, 0, int x)
__GRIDSTEP_SURFACE(surf2D, y, 0, int x, int y)
__GRIDSTEP_SURFACE(surf3D, y, z, int x, int y, int z)
__GRIDSTEP_SURFACE(surf1DLayered, layer, 0, int x, int layer)
__GRIDSTEP_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
__GRIDSTEP_SURFACE(surfCubemap, y, face, int x, int y, int face)
__GRIDSTEP_SURFACE(surfCubemapLayered, y, layer_face, int x, int y, int layer_face)
#undef __GRIDSTEP_SURFACE
