typedef struct { char tag; float weight; double total; } Mixed;
typedef struct { int cells[2][3]; union { uint bits; float real; } either; } Big;
enum Colour { RED, GREEN = 5 };

int factorial(int n) {
    if (n < 2)
        return 1;
    return n * factorial(n - 1);
}
Mixed mix_up(Mixed m, short by) { m.tag += by; m.total *= m.weight; return m; }
Big shift(Big b, int a1, int a2, int a3, int a4, int a5, int a6, bool on) { b.cells[1][2] += on ? a1 + a6 : 0; return b; }
int8 widen(int3 v) { return (int8)(v, v, 7, 8); }
void bump(int *own, local int *shared, global int *all) { ++*own; ++*shared; ++*all; }
int waits(void) { barrier(CLK_LOCAL_MEM_FENCE); return 1; }
int spins(int n) { while (n) {} return 1; }

// run: types 2 2 iota:8 image:2:2:r
kernel void types(global int *data, read_only image2d_t picture) {
    local int shared[2];
    Mixed m = {'a', 0.5f, 8};
    Big big = {{{1, 2, 3}, {4, 5, 6}}};
    enum Colour colour = GREEN;
    constant char *text = "hello";
    int3 v = (int3)(1, 2, 3);
    int own = 0, some[12], part;
    global int *third = data + 3, *beyond = data + 8;
    shared[get_local_id(0)] = some[1] = 0;
    *(char *)&part = 1;
    own = factorial(4);
    data[get_global_id(0)] += own + shared[get_local_id(0)];
}
