#include <ctype.h>
#include <string.h>

#include "base/base.h"
#include "rerun/hosts/hosts.h"

enum {
    FIRST_LINES = 8
};

char *output_section(const char *output, char *heading, const char *end)
{
    const char *start = strstr(output, heading);
    start = start ? start + strlen(heading) : "";
    free(heading);
    const char *limit = strstr(start, end), *at = start;
    for (int lines = 0; *at && at != limit && lines < FIRST_LINES; at++)
        lines += *at == '\n';
    while (at > start && isspace((unsigned char)at[-1]))
        at--;
    return must_format("%.*s", (int)(at - start), start);
}

bool output_holds(const char *output, char *text)
{
    bool holds = strstr(output, text);
    free(text);
    return holds;
}
