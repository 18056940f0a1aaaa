#include "fix/cargo_command.h"

#include <string.h>

#include "trace/word_list.h"

size_t cargo_command_start(char *const *command)
{
    if (strcmp(path_base(command[0]), "cargo") != 0)
        return 0;
    return command[1] && *command[1] == '+' ? 2 : 1;
}

static char *const *find_option(char *const *command, const char *option)
{
    size_t length = strlen(option);
    for (char *const *word = command; *word && strcmp(*word, "--") != 0; word++) {
        if (starts_with(*word, option) && (!(*word)[length] || (*word)[length] == '='))
            return word;
    }
    return NULL;
}

bool cargo_command_has(char *const *command, const char *option)
{
    return find_option(command, option);
}

const char *cargo_command_manifest(char *const *command)
{
    char *const *word = find_option(command, "--manifest-path");
    return !word ? NULL : strchr(*word, '=') ? strchr(*word, '=') + 1 : word[1];
}

char *const *cargo_command_keep_going(struct arena *arena, char *const *command)
{
    static char option[] = "--no-fail-fast";
    size_t verb = cargo_command_start(command), count = 0;
    while (verb && command[verb] && *command[verb] == '-')
        verb++;
    if (!verb || !command[verb] || !text_is_one_of(command[verb], "test t") ||
        cargo_command_has(command, option))
        return command;
    while (command[count])
        count++;
    char **longer = arena_allocate(arena, count + 2, sizeof *longer);
    for (size_t i = 0; i < count; i++)
        longer[i + (i > verb)] = command[i];
    longer[verb + 1] = option;
    return longer;
}
