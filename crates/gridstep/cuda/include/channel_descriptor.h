/* The formats of texels. */
#ifndef __CHANNEL_DESCRIPTOR_H__
#define __CHANNEL_DESCRIPTOR_H__

#include "driver_types.h"

static GRIDSTEP_WRAPPER struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                           enum cudaChannelFormatKind f) {
    struct cudaChannelFormatDesc made = {x, y, z, w, f};
    return made;
}

#ifdef __cplusplus
extern "C++" {

template <class T> GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDesc() {
    return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}

#define GRIDSTEP_FORMAT(bits, count, kind) \
    cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, cudaChannelFormatKind##kind)
#define GRIDSTEP_CHANNELS(T, count, kind)                                           \
    template <> GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDesc<T>() { \
        return GRIDSTEP_FORMAT(int(8 * sizeof(T) / count), count, kind);            \
    }
#define GRIDSTEP_TEXELS(name, T, kind)  \
    GRIDSTEP_CHANNELS(T, 1, kind)       \
    GRIDSTEP_CHANNELS(name##1, 1, kind) \
    GRIDSTEP_CHANNELS(name##2, 2, kind) \
    GRIDSTEP_CHANNELS(name##4, 4, kind)

GRIDSTEP_CHANNELS(char, 1, Signed)
GRIDSTEP_TEXELS(char, signed char, Signed)
GRIDSTEP_TEXELS(uchar, unsigned char, Unsigned)
GRIDSTEP_TEXELS(short, short, Signed)
GRIDSTEP_TEXELS(ushort, unsigned short, Unsigned)
GRIDSTEP_TEXELS(int, int, Signed)
GRIDSTEP_TEXELS(uint, unsigned int, Unsigned)
GRIDSTEP_TEXELS(float, float, Float)

GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDescHalf() { return GRIDSTEP_FORMAT(16, 1, Float); }
GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return GRIDSTEP_FORMAT(16, 1, Float); }
GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return GRIDSTEP_FORMAT(16, 2, Float); }
GRIDSTEP_WRAPPER cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return GRIDSTEP_FORMAT(16, 4, Float); }

#undef GRIDSTEP_TEXELS
#undef GRIDSTEP_CHANNELS
#undef GRIDSTEP_FORMAT
}
#endif

#endif
