// Each program here is correct and exits with 0, or has one fault, on the lines that end in `// expect: KIND`.
#include <sycl/sycl.hpp>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define VERIFY(condition) \
    ((condition) ? void() : (std::fprintf(stderr, "%s:%d: wrong: %s\n", __FILE__, __LINE__, #condition), std::exit(3)))

template <typename T> std::vector<T> ramp(size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T(0));
    return values;
}
