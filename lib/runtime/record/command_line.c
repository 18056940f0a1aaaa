#include "runtime/record/command_line.h"

#include <string.h>

/* Shorter values, such as "1" or "test", would blot out ordinary words. */
enum {
    SHORTEST_SECRET = 8
};

static bool is_name_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= 'a' && byte <= 'z');
}

static bool needs_quotes(const char *argument)
{
    for (const char *byte = argument; *byte; byte++) {
        if (!is_name_byte(*byte) && !strchr("-./:=,+@%", *byte))
            return true;
    }
    return !*argument;
}

/* Paths are left alone: the trace is full of them. */
static size_t secret_length_at(const char *text, char *const *environment)
{
    size_t longest = 0;
    for (; environment && *environment && *text != '/' && *text != '.'; environment++) {
        const char *equals = strchr(*environment, '=');
        if (equals && equals[1] == *text && text_starts_with(text, equals + 1)) {
            size_t length = strlen(equals + 1);
            longest = length > longest ? length : longest;
        }
    }
    return longest >= SHORTEST_SECRET ? longest : 0;
}

/* The length of the NAME= at TEXT, or 0. */
static size_t assignment_length_at(const char *text)
{
    size_t length = 0;
    while (is_name_byte(text[length]))
        length++;
    return length && text[length] == '=' ? length + 1 : 0;
}

static void add_argument(struct text *text, const char *argument, char *const *environment)
{
    for (const char *rest = argument; *rest && !text->cut;) {
        bool starts_word = rest == argument || strchr(" \t\n;(&|\"'", rest[-1]);
        size_t name = starts_word ? assignment_length_at(rest) : 0;
        if (name) {
            /* Quoting may carry the value anywhere, so nothing after it is safe. */
            text_add_bytes(text, rest, name);
            text_add(text, "***");
            return;
        }
        bool starts_token = rest == argument || !is_name_byte(rest[-1]);
        size_t secret = starts_token ? secret_length_at(rest, environment) : 0;
        if (secret)
            text_add(text, "***");
        else if (*rest == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, rest, 1);
        rest += secret ? secret : 1;
    }
}

void command_line_describe(struct text *text, char *const *arguments, char *const *environment)
{
    for (char *const *argument = arguments; *argument && !text->cut; argument++) {
        const char *quote = needs_quotes(*argument) ? "'" : "";
        text_add(text, argument == arguments ? "" : " ");
        text_add(text, quote);
        add_argument(text, *argument, argument == arguments ? NULL : environment);
        text_add(text, quote);
    }
}
