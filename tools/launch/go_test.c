#include "launch/go_test.h"

#include <string.h>

/* The user's own flags come later, and so win. */
static const char *const flags[] = {"-count=1", "-work", "-ldflags=-s=false -w=false"};

/* The number of words up to and with "test", or 0. -C must be the first flag, on either side. */
static size_t leading_words(char *const *command)
{
    if (strcmp(path_base(command[0]), "go") != 0)
        return 0;
    size_t count = 1;
    bool is_test = false;
    while (command[count]) {
        if (strcmp(command[count], "-C") == 0 && command[count + 1]) {
            count++;
        } else if (!is_test && strcmp(command[count], "test") == 0) {
            is_test = true;
        } else if (!starts_with(command[count], "-C=")) {
            break;
        }
        count++;
    }
    return is_test ? count : 0;
}

char *const *go_test_arrange(struct arena *arena, char *const *command,
                             struct environment *environment, const char *scratch)
{
    size_t leading = leading_words(command), total = 0;
    if (!leading)
        return command;
    while (command[total])
        total++;
    char **words = arena_allocate(arena, total + COUNT_OF(flags) + 1, sizeof *words);
    memcpy(words, command, leading * sizeof *words);
    size_t count = leading;
    const char *usual = environment_get(environment, "GOFLAGS");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        /* The linker's flags do not add up: ours would replace those in GOFLAGS. */
        if (!starts_with(flags[i], "-ldflags") || !usual || !strstr(usual, "-ldflags"))
            words[count++] = arena_text(arena, flags[i]);
    }
    memcpy(words + count, command + leading, (total - leading) * sizeof *words);
    if (!environment_get(environment, "GOTMPDIR"))
        environment_set(environment, "GOTMPDIR", scratch);
    return words;
}
