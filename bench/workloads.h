// The benchmark's inputs, launches and checks, for either API.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REQUIRE(ok) \
    ((ok) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #ok), exit(3)))
#define ARG(index, value) value_arg(index, sizeof(value), &(value))

static void value_arg(int index, size_t size, void *value);
static void local_arg(int index, size_t size);
// Binds a new buffer of 4-byte words to an argument; `data` may be null for an output.
static void *buffer_arg(int index, size_t words, void *data);
static void *download(void *buffer, size_t words);
static void launch(int dims, size_t side, size_t group_side);

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

static uint32_t *random_uints(size_t n) {
    uint32_t *data = malloc(n * sizeof *data);
    for (size_t i = 0; i < n; i++) data[i] = next_random();
    return data;
}

static float *random_floats(size_t n) {
    float *data = malloc(n * sizeof *data);
    for (size_t i = 0; i < n; i++) data[i] = next_random() % 1024 / 1024.0f;
    return data;
}

static int close_to(double got, double want) { return fabs(got - want) <= 1e-3 * (1 + fabs(want)); }
static int multiple_of(int step, double value) { return step * (int)fmax(1, round(value / step)); }
static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

static void saxpy_repeated(uint32_t n, int launches) {
    float a = 0.5f, *x = random_floats(n), *y = random_floats(n);
    buffer_arg(0, n, x);
    void *out = buffer_arg(1, n, y);
    ARG(2, a);
    ARG(3, n);
    for (int k = 0; k < launches; k++) launch(1, n, 64);
    float *got = download(out, n);
    for (size_t i = 0; i < n; i++) {
        for (int k = 0; k < launches; k++) y[i] += a * x[i];
        REQUIRE(close_to(got[i], y[i]));
    }
}

static void saxpy(double scale) { saxpy_repeated(multiple_of(64, 1048576 * scale), 1); }
static void launches(double scale) { saxpy_repeated(64, multiple_of(1, 2000 * scale)); }

static void matmul(double scale) {
    int n = multiple_of(16, 160 * cbrt(scale));
    float *a = random_floats(n * n), *b = random_floats(n * n);
    buffer_arg(0, n * n, a);
    buffer_arg(1, n * n, b);
    void *out = buffer_arg(2, n * n, NULL);
    ARG(3, n);
    launch(2, n, 16);
    float *got = download(out, n * n);
    for (int i = 0; i < n * n; i++) {
        double want = 0;
        for (int k = 0; k < n; k++) want += a[i / n * n + k] * b[k * n + i % n];
        REQUIRE(close_to(got[i], want));
    }
}

static void reduce(double scale) {
    size_t n = multiple_of(256, 262144 * scale);
    uint32_t *in = random_uints(n);
    buffer_arg(0, n, in);
    void *out = buffer_arg(1, n / 256, NULL);
    local_arg(2, 256 * 4);
    launch(1, n, 256);
    uint32_t *got = download(out, n / 256);
    for (size_t i = 0; i < n; i++) got[i / 256] -= in[i];
    for (size_t group = 0; group < n / 256; group++) REQUIRE(got[group] == 0);
}

static void blur(double scale) {
    int n = multiple_of(16, 384 * sqrt(scale));
    float *in = random_floats(n * n);
    buffer_arg(0, n * n, in);
    void *out = buffer_arg(1, n * n, NULL);
    ARG(2, n);
    launch(2, n, 16);
    float *got = download(out, n * n);
    for (int i = 0; i < n * n; i++) {
        double want = 0;
        for (int k = 0; k < 9; k++)
            want += in[clamp(i / n + k / 3 - 1, 0, n - 1) * n + clamp(i % n + k % 3 - 1, 0, n - 1)];
        REQUIRE(close_to(got[i], want / 9));
    }
}

static void histogram(double scale) {
    size_t n = multiple_of(1024, 1048576 * scale);
    uint32_t *in = random_uints(n), bins[256] = {0};
    buffer_arg(0, n, in);
    void *out = buffer_arg(1, 256, bins);
    launch(1, n / 4, 256);
    for (size_t i = 0; i < n; i++) bins[in[i] & 255]++;
    REQUIRE(memcmp(download(out, 256), bins, sizeof bins) == 0);
}

static void collatz(double scale) {
    size_t n = multiple_of(64, 32768 * scale);
    void *out = buffer_arg(0, n, NULL);
    launch(1, n, 64);
    uint32_t *got = download(out, n);
    for (size_t i = 0; i < n; i++) {
        uint32_t want = 0;
        for (uint64_t value = i + 1; value != 1; want++) value = value & 1 ? 3 * value + 1 : value / 2;
        REQUIRE(got[i] == want);
    }
}

static void nbody(double scale) {
    int n = multiple_of(64, 1024 * sqrt(scale));
    float *bodies = random_floats(4 * n);
    buffer_arg(0, 4 * n, bodies);
    void *out = buffer_arg(1, 4 * n, NULL);
    ARG(2, n);
    launch(1, n, 64);
    float *got = download(out, 4 * n);
    for (int i = 0; i < n; i++) {
        double want[3] = {0};
        for (int j = 0; j < n; j++) {
            double d[3], square = 0.01;
            for (int k = 0; k < 3; k++) d[k] = bodies[4 * j + k] - bodies[4 * i + k], square += d[k] * d[k];
            for (int k = 0; k < 3; k++) want[k] += d[k] * bodies[4 * j + 3] / (square * sqrt(square));
        }
        for (int k = 0; k < 3; k++) REQUIRE(fabs(got[4 * i + k] - want[k]) <= 1e-4 * n);
    }
}

static void spmv(double scale) {
    size_t rows = multiple_of(64, 65536 * scale);
    uint32_t *start = calloc(rows + 1, sizeof *start);
    for (size_t row = 0; row < rows; row++) start[row + 1] = start[row] + 1 + next_random() % 31;
    size_t entries = start[rows];
    uint32_t *column = random_uints(entries);
    for (size_t k = 0; k < entries; k++) column[k] %= rows;
    float *value = random_floats(entries), *x = random_floats(rows);
    buffer_arg(0, rows + 1, start);
    buffer_arg(1, entries, column);
    buffer_arg(2, entries, value);
    buffer_arg(3, rows, x);
    void *out = buffer_arg(4, rows, NULL);
    launch(1, rows, 64);
    float *got = download(out, rows);
    for (size_t row = 0; row < rows; row++) {
        double want = 0;
        for (uint32_t k = start[row]; k < start[row + 1]; k++) want += value[k] * x[column[k]];
        REQUIRE(close_to(got[row], want));
    }
}

static int compare_uints(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void median(double scale) {
    size_t n = multiple_of(64, 32768 * scale);
    uint32_t *in = random_uints(n + 8), window[9];
    buffer_arg(0, n + 8, in);
    void *out = buffer_arg(1, n, NULL);
    launch(1, n, 64);
    uint32_t *got = download(out, n);
    for (size_t i = 0; i < n; i++) {
        qsort(memcpy(window, in + i, sizeof window), 9, sizeof *window, compare_uints);
        REQUIRE(got[i] == window[4]);
    }
}

static const struct Workload {
    const char *name, *kernel;
    void (*run)(double scale);
} workloads[] = {
    {"saxpy", "saxpy", saxpy},       {"matmul", "matmul", matmul},
    {"reduce", "reduce", reduce},    {"blur", "blur", blur},
    {"histogram", "histogram", histogram}, {"collatz", "collatz", collatz},
    {"nbody", "nbody", nbody},       {"spmv", "spmv", spmv},
    {"median", "median", median},    {"launches", "saxpy", launches},
    {NULL, NULL, NULL},
};

static const struct Workload *workload_named(const char *name) {
    const struct Workload *workload = workloads;
    while (workload->name && strcmp(workload->name, name)) workload++;
    REQUIRE(workload->name);
    return workload;
}
