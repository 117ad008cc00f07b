// The engine's images, which textures and surfaces are made of.
//
// A texture or surface object holds the device address of an image in its low 48 bits and a sampler in the rest.
#pragma once

#include "primitives.h"

namespace __gridstep {

typedef float floats __attribute__((ext_vector_type(4)));
typedef int ints __attribute__((ext_vector_type(4)));
typedef unsigned uints __attribute__((ext_vector_type(4)));

__GRIDSTEP_DEVICE void* image_of(unsigned long long object) { return reinterpret_cast<void*>(object << 16 >> 16); }
__GRIDSTEP_DEVICE void* sampler_of(unsigned long long object) { return reinterpret_cast<void*>(object >> 48); }

} // namespace __gridstep

#define __GRIDSTEP_DECLARE(Colour, name) \
    __GRIDSTEP_PRIMITIVE __gridstep::Colour name(void* image, void* sampler, __gridstep::floats at); \
    __GRIDSTEP_PRIMITIVE __gridstep::Colour name(void* image, void* sampler, __gridstep::ints at); \
    __GRIDSTEP_PRIMITIVE __gridstep::Colour name(void* image, __gridstep::ints at);
__GRIDSTEP_DECLARE(floats, __gridstep_read_imagef)
__GRIDSTEP_DECLARE(ints, __gridstep_read_imagei)
__GRIDSTEP_DECLARE(uints, __gridstep_read_imageui)
#undef __GRIDSTEP_DECLARE

__GRIDSTEP_PRIMITIVE void __gridstep_write_imageui(void* image, __gridstep::ints at, __gridstep::uints colour);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_width(void* image);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_height(void* image);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_depth(void* image);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_array_size(void* image);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_channel_order(void* image);
__GRIDSTEP_PRIMITIVE int __gridstep_get_image_channel_data_type(void* image);
