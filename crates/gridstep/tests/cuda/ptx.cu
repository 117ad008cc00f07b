// The inline PTX that programs commonly hold.
#include "check.h"

__global__ void registers_and_warps() {
    unsigned lane, below, thread, result;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    asm("mov.u32 %0, %%tid.x;" : "=r"(thread));
    CHECK(thread == threadIdx.x && lane == thread % 32 && below == (1u << lane) - 1);

    asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, 0xffffffff;" : "=r"(result) : "r"(lane));
    CHECK(result == (lane ^ 1));
    asm volatile("{ .reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %1, 1, 0, -1;"
                 "  @p add.u32 t, t, %1; mov.u32 %0, t; }"
                 : "=r"(result)
                 : "r"(lane + 1));
    CHECK(result == 2 * lane + 1);
    asm volatile("{\n\t.reg .pred p;\n\tsetp.lt.u32 p, %1, 4;\n\tvote.sync.ballot.b32 %0, p, 0xffffffff;\n\t}"
                 : "=r"(result)
                 : "r"(lane));
    CHECK(result == 15);
}

__global__ void arithmetic(unsigned word, float four) {
    unsigned result, low, high;
    asm("bfe.u32 %0, %1, 8, 12;" : "=r"(result) : "r"(word));
    CHECK(result == 0x456);
    asm("bfi.b32 %0, %1, %2, 4, 8;" : "=r"(result) : "r"(0xab), "r"(word));
    CHECK(result == 0x12345ab8);
    asm("prmt.b32 %0, %1, 0, 0x0123;" : "=r"(result) : "r"(word));
    CHECK(result == 0x78563412);
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(word), "r"(0xff), "r"(1), "n"(0xea));
    CHECK(result == 0x79);
    asm("shf.l.wrap.b32 %0, %1, %1, 8;" : "=r"(result) : "r"(word));
    CHECK(result == 0x34567812);
    asm("mad.lo.u32 %0, %0, 0, %1;" : "+r"(result) : "r"(7));
    CHECK(result == 7);
    asm("add.cc.u32 %0, %2, 0xf0000000; addc.u32 %1, 5, 0;" : "=r"(low), "=r"(high) : "r"(word));
    CHECK(low == 0x02345678 && high == 6);
    asm volatile("add.cc.u32 %0, %1, 0xf0000000;" : "=r"(low) : "r"(word));
    asm volatile("addc.cc.u32 %0, %1, 0;" : "=r"(low) : "r"(~0u));
    asm volatile("addc.u32 %0, 5, 0;" : "=r"(high));
    CHECK(low == 0 && high == 6);

    unsigned long long wide;
    asm("mul.wide.u32 %0, %1, 256;" : "=l"(wide) : "r"(word));
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(wide));
    CHECK(low == 0x34567800 && high == 0x12);

    float real;
    asm("fma.rn.f32 %0, %1, %1, 0f3F800000;" : "=f"(real) : "f"(four));
    CHECK(real == 17);
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(real) : "f"(four));
    CHECK(near(real, 16, 1e-6));
    asm("rcp.approx.f32 %0, %1;" : "=f"(real) : "f"(four));
    CHECK(near(real, 0.25, 1e-6));
    asm("cvt.rni.s32.f32 %0, %1;" : "=r"(result) : "f"(four - 0.5f));
    CHECK(result == 4);
}

__global__ void memory(const int4* in, int* out) {
    int4 loaded;
    int value;
    asm("ld.global.nc.v4.s32 {%0, %1, %2, %3}, [%4];"
        : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
        : "l"(in));
    asm volatile("ld.global.cg.s32 %0, [%1+4];" : "=r"(value) : "l"(in));
    CHECK(loaded.x == 1 && loaded.w == 4 && value == 2);
    asm volatile("red.global.add.s32 [%0], 2;" ::"l"(out) : "memory");
    asm volatile("atom.global.max.s32 %0, [%1], %2;" : "=r"(value) : "l"(out + 1), "r"(threadIdx.x) : "memory");
    asm volatile("membar.gl;" ::: "memory");

    __shared__ int posted[64];
    const unsigned start = __cvta_generic_to_shared(posted);
    asm volatile("st.shared.s32 [%0], %1;" ::"r"(start + 4 * threadIdx.x), "r"(threadIdx.x) : "memory");
    asm volatile("bar.sync 0;" ::: "memory");
    CHECK(posted[63 - threadIdx.x] == 63 - int(threadIdx.x));
}

__global__ void copies(const int4* in) {
    __shared__ int4 tile[3];
    const unsigned start = __cvta_generic_to_shared(tile);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(start), "l"(in));
    asm volatile("cp.async.ca.shared.global [%0+16], [%1], 16, %2;" ::"r"(start), "l"(in), "r"(8));
    asm volatile("cp.async.cg.shared.global [%0+32], [%1], 16, %2;" ::"r"(start), "l"(in + 9), "r"(0));
    asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    CHECK(tile[0].w == 4 && tile[1].y == 2 && tile[1].z == 0 && tile[2].x == 0);
}

__global__ void hand_over(int* flag, int* message) {
    if (blockIdx.x == 0) {
        *message = 42;
        asm volatile("st.release.gpu.s32 [%0], 1;" ::"l"(flag) : "memory");
        return;
    }
    for (int seen = 0; !seen;) asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
    CHECK(*message == 42);
}

int main() {
    registers_and_warps<<<1, 64>>>();
    arithmetic<<<1, 1>>>(0x12345678, 4);
    DeviceArray<int4> in(std::vector<int4>{{1, 2, 3, 4}});
    DeviceArray<int> out(2), flag(1), message(1);
    memory<<<1, 64>>>(in.data, out.data);
    CHECK(out.read() == std::vector<int>{128, 63});
    copies<<<1, 1>>>(in.data);
    hand_over<<<2, 1>>>(flag.data, message.data);
    return finish();
}
