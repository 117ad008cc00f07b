// sycl::stream and printf. The program reads back what they wrote.
#include "common.hpp"

#include <fstream>
#include <sstream>
#include <unistd.h>

int main() {
    char path[] = "printedXXXXXX";
    dup2(mkstemp(path), STDOUT_FILENO);
    {
        sycl::queue queue;
        queue.submit([&](sycl::handler &handler) {
            sycl::stream out(4096, 128, handler);
            handler.parallel_for(sycl::range(40), [=](sycl::id<1> i) {
                out << "item " << i[0] << ' ' << 0.25f * i[0] << ' ' << sycl::int2(-1, 2) << sycl::hex << ' ' << 255 << sycl::endl;
            });
        }).wait();
        queue.single_task([] { sycl::ext::oneapi::experimental::printf("%s %d %.1f\n", "plain", -4, 2.5f); }).wait();
    }
    std::fflush(stdout);
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    unlink(path);
    for (const char *line : {"item 3 0.75 -1, 2 ff\n", "item 39 9.75", "plain -4 2.5\n"})
        VERIFY(text.str().find(line) != std::string::npos);
}
