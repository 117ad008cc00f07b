// Highlighting for OpenCL C, CUDA and TOML.

import { StreamLanguage } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { toml } from "@codemirror/legacy-modes/mode/toml";

const words = (text: string): Record<string, true> => Object.fromEntries(text.split(/\s+/).map((word) => [word, true]));
const QUALIFIERS = "kernel global local constant private generic read_only write_only read_write".split(" ");
const SCALARS = "char uchar short ushort int uint long ulong half float double".split(" ");
const VECTORS = SCALARS.flatMap((scalar) => ["", 2, 3, 4, 8, 16].map((width) => `${scalar}${width}`));

export const kernelLanguage = StreamLanguage.define(
    clike({
        name: "kernel",
        keywords:
            words(`auto break case class const constexpr continue default do else enum extern for goto if inline namespace
            restrict return sizeof static struct switch template typedef typename union using volatile while __attribute__
            __global__ __device__ __host__ __shared__ __constant__ __restrict__ ${QUALIFIERS.flatMap((word) => [word, `__${word}`]).join(" ")}`),
        types: words(
            `void bool signed unsigned size_t ptrdiff_t dim3 sampler_t image1d_t image2d_t image3d_t ${VECTORS.join(" ")}`,
        ),
        builtin:
            words(`get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups barrier printf
            threadIdx blockIdx blockDim gridDim __syncthreads __syncwarp`),
        blockKeywords: words("case do else for if struct switch while"),
        atoms: words("true false NULL nullptr"),
        hooks: { "#": (stream: { skipToEnd(): void }) => (stream.skipToEnd(), "meta") },
    }),
);

export const launchLanguage = StreamLanguage.define(toml);
