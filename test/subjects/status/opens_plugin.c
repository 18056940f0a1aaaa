/* opens_plugin LIBRARY variable|folder keep|close: a test makes a change beside an idle thread,
 * and then opens the library. */
#include <dlfcn.h>
#include <envrace.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *idle(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    envrace_party_begin("changes");
    if (argc != 4 || pthread_create(&thread, NULL, idle, NULL) != 0)
        return 2;
    int failed = strcmp(argv[2], "folder") == 0 ? chdir("/") : setenv("MODE", "fast", 1);
    pthread_join(thread, NULL);
    envrace_party_end();
    void *library = dlopen(argv[1], RTLD_NOW);
    return failed || !library || (strcmp(argv[3], "close") == 0 && dlclose(library) != 0);
}
