#include "launch/sandbox/platform/linux/ports.h"

#include <stdio.h>
#include <string.h>

/* The table has the listening sockets first, and only they have no peer. */
static bool table_has(pid_t process, const char *table, unsigned port)
{
    char line[256], wanted[sizeof ":FFFF 0"];
    snprintf(line, sizeof line, "/proc/%d/net/%s", (int)process, table);
    snprintf(wanted, sizeof wanted, ":%04hX 0", (unsigned short)port);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool has = false;
    for (int row = 0; !has && fgets(line, sizeof line, file); row++) {
        if (row && !strstr(line, ":0000 0A "))
            break;
        has = strstr(line, wanted);
    }
    fclose(file);
    return has;
}

bool port_is_served(pid_t process, unsigned port)
{
    return table_has(process, "tcp", port) || table_has(process, "tcp6", port);
}
