/* Launches a kernel that never ends. */
#include "prelude.h"

static const char *source = "kernel void spin(global int *data) {\n"
                            "    ulong turns = 1;\n"
                            "    while (turns != data[0])\n"
                            "        turns++;\n"
                            "    data[1] = turns;\n"
                            "}\n";

int main(void) {
    start();
    program = build(source);
    puts("ready");
    launch(queue, "spin", ints(2), 1, NULL);
    return clFinish(queue);
}
