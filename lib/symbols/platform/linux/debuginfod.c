/* The client is loaded only when it is needed: it brings libcurl with it. */
#include "debuginfod.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_UP(pointer, library, name)                                                            \
    ((pointer) = (__typeof__(pointer))(uintptr_t)dlsym(library, name))

char *debuginfod_fetch(const unsigned char *build_id, size_t size)
{
    void *(*begin)(void);
    int (*find)(void *, const unsigned char *, int, char **);
    void (*end)(void *);
    const char *servers = getenv("DEBUGINFOD_URLS");
    void *library = servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
    if (!library || !LOOK_UP(begin, library, "debuginfod_begin") ||
        !LOOK_UP(find, library, "debuginfod_find_debuginfo") ||
        !LOOK_UP(end, library, "debuginfod_end"))
        return NULL;

    char *path = NULL;
    void *client = begin();
    int fd = client ? find(client, build_id, (int)size, &path) : -1;
    if (fd >= 0)
        close(fd);
    if (client)
        end(client);
    return fd >= 0 ? path : NULL;
}
