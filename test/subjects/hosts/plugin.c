/* Built twice, with different names of the same length. */
#include <stdlib.h>

#ifndef READER
#define READER read_in_first
#endif

char *READER(const char *name);
char *entry(const char *name);

__attribute__((noinline)) char *READER(const char *name)
{
    char *volatile value = getenv(name);
    return value;
}

char *entry(const char *name)
{
    char *volatile value = READER(name);
    return value;
}

__attribute__((constructor, destructor)) static void read_while_loading(void)
{
    entry("HOST_VALUE");
}
