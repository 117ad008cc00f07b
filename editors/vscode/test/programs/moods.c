/* Does what its first argument says. */
#include "prelude.h"

static volatile int counter;

static int twice(int n) {
    return 2 * n; /* doubled */
}

static void show(int argc, char **argv) {
    char folder[4096], line[64] = "";
    for (int i = 2; i < argc; i++) printf("[%s]", argv[i]);
    fgets(line, sizeof line, stdin);
    printf("\n%s|%s|%s|%s|%s\n", getenv("GREETING"), getenv("HOME"), getenv("SHELL"), getcwd(folder, sizeof folder), line);
    fprintf(stderr, "%s\n", getenv("LD_LIBRARY_PATH"));
    exit(7);
}

int main(int argc, char **argv) {
    static int many[100000];
    struct { unsigned low : 3, high : 5; } bits = {1, 2};
    const char *mood = argv[1];
    for (int i = 0; i < 100000; i++) many[i] = i;
    if (!strcmp(mood, "show")) show(argc, argv); /* filled */
    if (!strcmp(mood, "crash")) *(volatile int *)0 = 1;
    if (!strcmp(mood, "fork") && !fork()) setsid(), pause();
    start();
    cl_mem data = ints(64);
    puts("ready");
    fflush(stdout);
    if (!strcmp(mood, "misuse")) clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 4096, many, 0, NULL, NULL);
    while (!strcmp(mood, "loop") || !strcmp(mood, "fork")) {
        launch(queue, "count", data, 64, NULL), clFinish(queue);
        counter = twice(counter / 2 + 1);
        printf("turn\n"), fflush(stdout), usleep(20000); /* counted */
    }
    return 0;
}
