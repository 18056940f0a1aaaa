#include "options/option_table.h"

#include <string.h>

#define RERUNNING " run "
#define REPORTING " run report "

const struct known_option option_table[] = {
    {"baseline", VALUE_PATH, REPORTING},
    {"budget", VALUE_WORD, RERUNNING "fix why "},
    {"build-tools", VALUE_NONE, REPORTING "pack "},
    {"color", VALUE_WORD, REPORTING "audit "},
    {"depth", VALUE_WORD, RERUNNING "fix why "},
    {"fail-on", VALUE_WORD, REPORTING "fix "},
    {"format", VALUE_WORD, REPORTING},
    {"jobs", VALUE_WORD, RERUNNING "fix why "},
    {"no-confirm", VALUE_NONE, " run "},
    {"output", VALUE_PATH, REPORTING},
    {"sequential", VALUE_NONE, REPORTING "why fix audit "},
    {"source-root", VALUE_PATH, REPORTING "audit "},
    {"suppressions", VALUE_PATH, REPORTING "fix "},
    {"trace", VALUE_PATH, ""}, /* reaches every command as ENVRACE_TRACE */
    {"variables", VALUE_NONE, REPORTING},
    {"verbose", VALUE_NONE, REPORTING "audit "},

    {"action", VALUE_WORD, NULL},
    {"apply", VALUE_NONE, NULL},
    {"help", VALUE_NONE, NULL},
    {"prune-baseline", VALUE_PATH, NULL},
    {"run", VALUE_WORD, NULL},
    {"version", VALUE_NONE, NULL},
    {"write-baseline", VALUE_PATH, NULL},
    {0},
};

/* getopt_long also takes an option's first letters, so this does too. */
const struct known_option *option_table_find(const char *word)
{
    if (!starts_with(word, "--"))
        return NULL;
    const char *name = word + strlen("--");
    size_t length = strcspn(name, "=");
    const struct known_option *found = NULL;
    for (const struct known_option *option = option_table; length && option->name; option++)
        if (strncmp(option->name, name, length) == 0 && (!found || !option->name[length]))
            found = option;
    return found;
}

bool option_table_takes_next(const char *word)
{
    const struct known_option *option = option_table_find(word);
    return option && option->value != VALUE_NONE && !strchr(word, '=');
}

int option_table_count_leading(int count, char **words)
{
    int at = 0;
    while (at < count && words[at][0] == '-' && strcmp(words[at], "--") != 0)
        at += option_table_takes_next(words[at]) ? 2 : 1;
    return at < count ? at : count;
}
