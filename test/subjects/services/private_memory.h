#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In KiB, where the OS tells it. */
static void print_private_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
            printf("%ld\n", strtol(line + strlen("RssAnon:"), NULL, 10));
    }
    if (status)
        fclose(status);
    fflush(stdout);
}
