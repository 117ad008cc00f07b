// C++17 in device code. nvcc needs --extended-lambda and --expt-relaxed-constexpr.
#include "check.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>
#include <string>
#include <tuple>
#include <unistd.h>

template <class... Numbers> __device__ auto sum(Numbers... numbers) { return (numbers + ...); }

template <class Number, int Count> __global__ void templates(std::array<Number, Count> values) {
    Number total = 0;
    for (Number value : values) total += value;
    if constexpr (std::is_integral_v<Number>) {
        CHECK(total == 6);
    } else {
        CHECK(total == 0.75);
    }
    const auto [low, high] = std::pair(std::min(values[0], values[1]), std::max(values[0], values[1]));
    CHECK(low < high && sum(1, 2.5, 3u) == 6.5 && std::get<1>(std::make_tuple(1, 'b')) == 'b');
}

template <class Function> __global__ void apply(Function function) { function(threadIdx.x); }

__global__ void lambdas() {
    int calls = 0;
    const auto twice = [&calls](auto value) { return calls++, value + value; };
    auto counter = [count = threadIdx.x]() mutable { return ++count; };
    counter();
    CHECK(twice(2) == 4 && twice(0.25f) == 0.5f && calls == 2 && counter() == threadIdx.x + 2);
}

struct Shape {
    __device__ virtual ~Shape() {}
    __device__ virtual int area() const = 0;
};

struct Tagged {
    int tag = 7;
    __device__ virtual int label() const { return tag; }
};

struct Square : Shape {
    int side;
    __device__ explicit Square(int length) : side(length) {}
    __device__ int area() const override { return side * side; }
};

struct Strip : Tagged, Shape {
    int length, *destroyed;
    __device__ Strip(int size, int* count) : length(size), destroyed(count) {}
    __device__ ~Strip() override { atomicAdd(destroyed, 1); }
    __device__ int area() const override { return length + label(); }
};

__global__ void create(Shape** shapes, int* destroyed) {
    const int index = threadIdx.x;
    shapes[index] = index % 2 ? static_cast<Shape*>(new Square(index)) : new Strip(index, destroyed);
}

__global__ void measure_and_delete(Shape** shapes) {
    const int index = blockDim.x - 1 - threadIdx.x;
    CHECK(shapes[index]->area() == (index % 2 ? index * index : index + 7));
    delete shapes[index];
}

using Operation = int (*)(int, int);
__device__ int add(int a, int b) { return a + b; }
__device__ int multiply(int a, int b) { return a * b; }
__device__ Operation operations[] = {add, multiply};

__global__ void function_pointers(Operation from_host) {
    CHECK(operations[threadIdx.x % 2](3, 4) == (threadIdx.x % 2 ? 12 : 7) && from_host(5, 6) == 30);
    int (Shape::*method)() const = &Shape::area;
    CHECK((Square(3).*method)() == 9);
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ bool is_odd(int n);
__device__ bool is_even(int n) { return n == 0 || is_odd(n - 1); }
__device__ bool is_odd(int n) { return n != 0 && is_even(n - 1); }

__device__ int sum_of_frames(const int* above, int depth) {
    const int own[2] = {depth, *above};
    return depth == 0 ? *above : sum_of_frames(own, depth - 1) + own[1];
}

__global__ void recursion() {
    const int expected[] = {0, 1, 1, 2, 3, 5, 8, 13}, start = 100;
    CHECK(fibonacci(threadIdx.x) == expected[threadIdx.x] && is_even(threadIdx.x) == (threadIdx.x % 2 == 0));
    CHECK(sum_of_frames(&start, 3) == 106);
}

__global__ void heap() {
    const int count = threadIdx.x + 1;
    int *raw = static_cast<int*>(malloc(count * sizeof(int))), *zeroed = new int[count]();
    assert(raw && zeroed);
    CHECK(size_t(raw) % 16 == 0 && zeroed[count - 1] == 0);
    memset(raw, 1, count * sizeof(int));
    memcpy(zeroed, raw, count * sizeof(int));
    CHECK(zeroed[count - 1] == 0x01010101);
    free(raw);
    delete[] zeroed;

    alignas(Square) char storage[sizeof(Square)];
    CHECK((new (storage) Square(count))->area() == count * count);
}

struct Packet {
    char kind;
    double weight;
    unsigned low : 3, high : 9;
    short3 place;
};

__global__ void by_value(Packet packet, bool flag, float4 vector) {
    packet.high += threadIdx.x;
    CHECK(packet.kind == 'k' && packet.weight == 2.5 && packet.low == 5 && packet.high == 300 + threadIdx.x);
    CHECK(packet.place.z == -3 && flag && vector.w == 4);
    const __int128 wide = (__int128(packet.low) << 64) * packet.place.z;
    CHECK(static_cast<long long>(wide >> 64) == -15);
}

__global__ void set_fields(Packet* unset) {
    unset->low = 3;
    CHECK(unset->low == 3);
}

// The results are stored first, since an optimiser decides some of the comparisons without shifting.
__global__ void shifts(int width) {
    volatile unsigned mask = (1u << width) - 1, none = ~0u >> width, sign = -8 >> (width + 1);
    volatile unsigned long long wide = 1ull << width, gone = 1ull << 2 * width;
    CHECK(mask == ~0u && none == 0 && sign == ~0u && wide == 0x100000000 && gone == 0);
}

__global__ void saturates() {
    int least = INFINITY;
    unsigned most = -1e10;
    CHECK(least == INT_MAX && most == 0);
}

__global__ void print() { printf("%d %5.2f %s %c %llx %lu%%\n", -3, 1.5f, "text", 'c', 1ull << 40, sizeof(int)); }

static std::string printed() {
    FILE* capture = tmpfile();
    OK(cudaDeviceSynchronize());
    fflush(stdout);
    const int original = dup(1);
    dup2(fileno(capture), 1);
    print<<<1, 1>>>();
    cudaDeviceSynchronize();
    fflush(stdout);
    dup2(original, 1);
    close(original);
    char text[100] = {};
    CHECK(pread(fileno(capture), text, sizeof text - 1, 0) > 0);
    fclose(capture);
    return text;
}

int main() {
    templates<int, 3><<<1, 1>>>({1, 2, 3});
    templates<double, 2><<<1, 1>>>({0.5, 0.25});
    lambdas<<<1, 4>>>();

    DeviceArray<int> squares(8), destroyed(1);
    int *out = squares.data, offset = 3;
    apply<<<1, 8>>>([=] __device__(int index) { out[index] = index * index + offset; });
    CHECK(squares.read()[7] == 52);

    DeviceArray<Shape*> shapes(40);
    create<<<1, 40>>>(shapes.data, destroyed.data);
    measure_and_delete<<<1, 40>>>(shapes.data);
    CHECK(destroyed.read()[0] == 20);

    Operation second;
    OK(cudaMemcpyFromSymbol(&second, operations, sizeof second, sizeof second));
    function_pointers<<<1, 4>>>(second);
    recursion<<<1, 8>>>();
    heap<<<2, 8>>>();
    by_value<<<1, 4>>>({'k', 2.5, 5, 300, {1, 2, -3}}, true, {1, 2, 3, 4});
    Packet* unset;
    OK(cudaMalloc(&unset, sizeof *unset));
    set_fields<<<1, 1>>>(unset);
    OK(cudaFree(unset));
    shifts<<<1, 1>>>(32);
    saturates<<<1, 1>>>();
    CHECK(printed() == "-3  1.50 text c 10000000000 4%\n");
    return finish();
}
