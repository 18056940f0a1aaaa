#include "commands/init_workflow.h"

#include <string.h>

static const char plain[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/@";

static const char *shell_word(struct arena *arena, const char *word)
{
    if (*word && !word[strspn(word, plain)])
        return word;
    const char *quoted = "";
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
        quoted = arena_format(arena, "%s%.*s'\\''", quoted, (int)(quote - word), word);
    return arena_format(arena, "'%s%s'", quoted, word);
}

const char *init_shell_line(struct arena *arena, char *const *command)
{
    const char *line = shell_word(arena, *command);
    while (*++command)
        line = arena_format(arena, "%s %s", line, shell_word(arena, *command));
    return line;
}

/* In double quotes, so that neither YAML nor GitHub's ${{ }} reads anything into TEXT. */
static const char *yaml_string(struct arena *arena, const char *text)
{
    const char *escaped = "";
    for (; *text; text++) {
        if (starts_with(text, "${{"))
            escaped = arena_format(arena, "%s${{ '$' }}", escaped);
        else if ((unsigned char)*text < ' ' || *text == '\x7f')
            escaped = arena_format(arena, "%s\\x%02x", escaped, (unsigned)*text);
        else
            escaped =
                arena_format(arena, "%s%s%c", escaped, strchr("\"\\", *text) ? "\\" : "", *text);
    }
    return arena_format(arena, "\"%s\"", escaped);
}

const char *init_workflow(struct arena *arena, const char *action, const char *folder,
                          char *const *command)
{
    const char *place = *folder ? arena_format(arena, "          working-directory: %s\n",
                                               yaml_string(arena, folder))
                                : "";
    return arena_format(
        arena,
        "# Fails on a new race over the environment. The settings are in Cargo.toml.\n"
        "name: envrace\n"
        "on: [push, pull_request]\n"
        "\n"
        "permissions:\n"
        "  contents: read\n"
        "\n"
        "jobs:\n"
        "  envrace:\n"
        "    runs-on: ubuntu-latest\n"
        "    steps:\n"
        "      - uses: actions/checkout@v7\n"
        "      - uses: %s\n"
        "        with:\n"
        "          command: %s\n"
        "%s",
        action, yaml_string(arena, init_shell_line(arena, command)), place);
}
