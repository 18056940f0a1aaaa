#include "launch/cargo_target.h"

#include <ctype.h>
#include <string.h>

#include "base/base.h"

enum truth {
    NO,
    PERHAPS,
    YES
};

enum {
    MOST_DEPTH = 32
};

struct reader {
    const char *at;
    const char *triple; /* in lower case, with underscores for hyphens */
    struct arena arena;
};

static const char *take_word(struct reader *reader)
{
    reader->at += strspn(reader->at, " \t\\\"");
    size_t length = strcspn(reader->at, " \t\\\"(),=");
    const char *word = arena_format(&reader->arena, "%.*s", (int)length, reader->at);
    reader->at += length + strspn(reader->at + length, " \t\\\"");
    return word;
}

static bool take(struct reader *reader, char mark)
{
    reader->at += strspn(reader->at, " \t");
    bool is_there = *reader->at == mark;
    reader->at += is_there;
    return is_there;
}

static enum truth truth_of_setting(struct reader *reader, const char *name, const char *value)
{
    bool is_apple = strstr(reader->triple, "apple"), holds;
    if (strcmp(name, "unix") == 0 || strcmp(name, "windows") == 0)
        holds = strcmp(name, "unix") == 0;
    else if (strcmp(name, "target_family") == 0)
        holds = strcmp(value, "unix") == 0;
    else if (strcmp(name, "target_os") == 0)
        holds = strcmp(value, is_apple ? "macos" : "linux") == 0;
    else if (strcmp(name, "target_vendor") == 0)
        holds = strcmp(value, is_apple ? "apple" : "unknown") == 0;
    else if (strcmp(name, "target_arch") == 0)
        holds = starts_with(reader->triple, arena_format(&reader->arena, "%s_", value)) &&
                strcmp(value, "x86") != 0;
    else
        return PERHAPS;
    return holds ? YES : NO;
}

static enum truth read_expression(struct reader *reader, unsigned depth)
{
    const char *name = take_word(reader);
    if (!take(reader, '('))
        return truth_of_setting(reader, name, take(reader, '=') ? take_word(reader) : "");
    bool is_any = strcmp(name, "any") == 0;
    enum truth whole = is_any ? NO : YES;
    while (!take(reader, ')')) {
        const char *before = reader->at;
        enum truth part = depth < MOST_DEPTH ? read_expression(reader, depth + 1) : PERHAPS;
        if (reader->at == before)
            return PERHAPS;
        whole = (part > whole) == is_any ? part : whole;
        take(reader, ',');
    }
    return strcmp(name, "not") == 0 ? (enum truth)(YES - whole) : whole;
}

static char *flatten(struct arena *arena, const char *text, size_t length)
{
    char *flat = arena_format(arena, "%.*s", (int)length, text);
    for (char *at = flat; *at; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    return flat;
}

bool cargo_target_may_apply(const char *key, const char *runner_variable)
{
    struct reader reader = {.at = key};
    const char *triple = runner_variable + strlen("CARGO_TARGET_");
    reader.triple = flatten(&reader.arena, triple, strlen(triple) - strlen("_RUNNER"));
    bool applies = starts_with(key, "cfg(")
                       ? read_expression(&reader, 0) != NO
                       : strcmp(flatten(&reader.arena, key, strlen(key)), reader.triple) == 0;
    arena_free(&reader.arena);
    return applies;
}
