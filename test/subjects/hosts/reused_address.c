/* Two libraries take turns at one address. Only the second one's read races. */
#include "host.h"

#include <dlfcn.h>

static char **paths;

static void *read_through_both(void *unused)
{
    void *addresses[2];

    for (int i = 0; i < 2; i++) {
        void *library = dlopen(paths[i], RTLD_NOW);
        char *(*entry)(const char *);
        MUST(library);
        addresses[i] = dlsym(library, "entry");
        memcpy(&entry, &addresses[i], sizeof entry);
        entry(i ? "HOST_SHARED" : "HOST_VALUE");
        dlclose(library);
    }
    printf("same address %d\n", addresses[0] == addresses[1]);
    return unused;
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    paths = argv + 1;
    setenv("HOST_SHARED", "old", 1);
    pthread_t reader = start(read_through_both, NULL);
    setenv("HOST_SHARED", "new", 1);
    finish(reader);
    return 0;
}
