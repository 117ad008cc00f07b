// Reads through texture objects. An image has one level of detail, so levels and gradients choose nothing.
#pragma once

#include "images.h"
#include "math.h"

namespace __gridstep {

// Bits of a sampler.
constexpr unsigned long long normalized_bit = 1ull << 48, linear_bit = 0x20ull << 48, zero_border_bits = 0x44ull << 48;

template <class Channel, class Place, only_if<std::is_floating_point<Channel>::value, int> = 0>
__GRIDSTEP_DEVICE floats colour_at(cudaTextureObject_t texture, Place at) {
    return __gridstep_read_imagef(image_of(texture), sampler_of(texture), at);
}
template <class Channel, class Place,
          only_if<std::is_integral<Channel>::value && std::is_signed<Channel>::value, int> = 0>
__GRIDSTEP_DEVICE ints colour_at(cudaTextureObject_t texture, Place at) {
    return __gridstep_read_imagei(image_of(texture), sampler_of(texture), at);
}
template <class Channel, class Place, only_if<std::is_unsigned<Channel>::value, int> = 0>
__GRIDSTEP_DEVICE uints colour_at(cudaTextureObject_t texture, Place at) {
    return __gridstep_read_imageui(image_of(texture), sampler_of(texture), at);
}

// The type of a texel's channels: its own, or that of its `x`.
template <class Texel, class = void> struct channel_of { using type = decltype(Texel::x); };
template <class Texel> struct channel_of<Texel, only_if<std::is_arithmetic<Texel>::value>> { using type = Texel; };

template <class Texel, class Place> __GRIDSTEP_DEVICE Texel texel_at(cudaTextureObject_t texture, Place at) {
    using Channel = typename channel_of<Texel>::type;
    const auto colour = colour_at<Channel>(texture, at);
    const Channel channels[] = {Channel(colour.x), Channel(colour.y), Channel(colour.z), Channel(colour.w)};
    Texel texel;
    __builtin_memcpy(&texel, channels, sizeof texel);
    return texel;
}

__GRIDSTEP_DEVICE floats point(float x, float y, float z) { return floats{x, y, z, 0}; }

// Linear memory is not filtered, and reads as zero beyond its ends.
template <class Texel> __GRIDSTEP_DEVICE Texel fetched(cudaTextureObject_t texture, int index) {
    return texel_at<Texel>(texture << 16 >> 16 | zero_border_bits, ints{index, 0, 0, 0});
}

// The four texels that linear filtering would mix, anticlockwise from the one at the low x and the high y.
template <class Texel> __GRIDSTEP_DEVICE Texel gathered(cudaTextureObject_t texture, float x, float y, int channel) {
    using Channel = typename channel_of<Texel>::type;
    const bool is_normalized = texture & normalized_bit;
    const float width = is_normalized ? __gridstep_get_image_width(image_of(texture)) : 1;
    const float height = is_normalized ? __gridstep_get_image_height(image_of(texture)) : 1;
    const float low_x = floorf(x * width - 0.5f) + 0.5f, low_y = floorf(y * height - 0.5f) + 0.5f;
    Channel corners[4];
    for (int corner = 0; corner < 4; corner++) {
        const floats at = {(low_x + (corner == 1 || corner == 2)) / width, (low_y + (corner < 2)) / height, 0, 0};
        corners[corner] = Channel(colour_at<Channel>(texture & ~linear_bit, at)[channel]);
    }
    return __builtin_bit_cast(Texel, corners);
}

// Where a direction meets a cube, whose six faces are layers of the image.
__GRIDSTEP_DEVICE floats on_cube(cudaTextureObject_t texture, float x, float y, float z, int cube) {
    const float reach = fmaxf(fabsf(x), fmaxf(fabsf(y), fabsf(z)));
    const floats at = fabsf(z) == reach   ? (z >= 0 ? floats{x, -y, 4, 0} : floats{-x, -y, 5, 0})
                      : fabsf(y) == reach ? (y >= 0 ? floats{x, z, 2, 0} : floats{x, -z, 3, 0})
                                          : (x >= 0 ? floats{-z, -y, 0, 0} : floats{z, -y, 1, 0});
    const float half = (texture & normalized_bit ? 1 : __gridstep_get_image_width(image_of(texture))) / 2.0f;
    return floats{(at.x / reach + 1) * half, (at.y / reach + 1) * half, at.z + 6 * cube, 0};
}

} // namespace __gridstep

// Each function returns the texel, or stores it through a pointer that comes first.
#define __GRIDSTEP_FETCH(name, result, ...) \
    template <class Texel> __GRIDSTEP_DEVICE Texel name(cudaTextureObject_t texture, __VA_ARGS__) { return result; } \
    template <class Texel> __GRIDSTEP_DEVICE void name(Texel* texel, cudaTextureObject_t texture, __VA_ARGS__) { \
        *texel = result; \
    }
#define __GRIDSTEP_TEXTURE(name, Slope, place, ...) \
    __GRIDSTEP_FETCH(name, __gridstep::texel_at<Texel>(texture, __gridstep::place), __VA_ARGS__) \
    __GRIDSTEP_FETCH(name##Lod, __gridstep::texel_at<Texel>(texture, __gridstep::place), __VA_ARGS__, float) \
    __GRIDSTEP_FETCH(name##Grad, __gridstep::texel_at<Texel>(texture, __gridstep::place), __VA_ARGS__, Slope, Slope)

__GRIDSTEP_TEXTURE(tex1D, float, point(x, 0, 0), float x)
__GRIDSTEP_TEXTURE(tex2D, float2, point(x, y, 0), float x, float y)
__GRIDSTEP_TEXTURE(tex3D, float4, point(x, y, z), float x, float y, float z)
__GRIDSTEP_TEXTURE(tex1DLayered, float, point(x, layer, 0), float x, int layer)
__GRIDSTEP_TEXTURE(tex2DLayered, float2, point(x, y, layer), float x, float y, int layer)
__GRIDSTEP_TEXTURE(texCubemap, float4, on_cube(texture, x, y, z, 0), float x, float y, float z)
__GRIDSTEP_TEXTURE(texCubemapLayered, float4, on_cube(texture, x, y, z, layer), float x, float y, float z, int layer)
__GRIDSTEP_FETCH(tex2Dgather, __gridstep::gathered<Texel>(texture, x, y, channel), float x, float y, int channel = 0)
__GRIDSTEP_FETCH(tex1Dfetch, __gridstep::fetched<Texel>(texture, index), int index)

#undef __GRIDSTEP_TEXTURE
#undef __GRIDSTEP_FETCH
