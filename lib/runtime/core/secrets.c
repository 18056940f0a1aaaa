#include "runtime/core/secrets.h"

#include <string.h>

#include "runtime/core/state.h"
#include "trace/credentials.h"

enum {
    START_BITS = 11
};

/* It points into the strings that the process started with, which libc never frees. */
struct variable {
    const char *name;
    const char *value;
    size_t length;
};

/* Judging every variable would slow each process's start, so one is judged only when a text holds
 * its value. Nearly every place in a text is ruled out by a hash of four bytes. */
static WRITTEN_AT_START struct inherited {
    bool may_start_with[1 << START_BITS];
    size_t count;
    struct variable variables[];
} * inherited;

static bool *may_start_with(const char *bytes)
{
    uint32_t start;
    __builtin_memcpy(&start, bytes, sizeof start);
    return &inherited->may_start_with[start * UINT32_C(0x9e3779b1) >> (32 - START_BITS)];
}

void secrets_start(void)
{
    char **entries = *platform_environ();
    size_t count = 0;
    while (entries[count])
        count++;
    if (!(runtime.image_flags & IMAGE_VALUES))
        inherited = platform_map(sizeof *inherited + count * sizeof(struct variable));
    for (size_t i = 0; inherited && i < count; i++) {
        const char *equals = strchr(entries[i], '=');
        size_t length = equals ? strlen(equals + 1) : 0;
        /* A program may trim what was read from a file. */
        while (length && (unsigned char)equals[length] <= ' ')
            length--;
        if (length < SHORTEST_DISTINCTIVE)
            continue;
        inherited->variables[inherited->count++] =
            (struct variable){entries[i], equals + 1, length};
        *may_start_with(equals + 1) = true;
    }
}

static bool is_credential(const struct variable *variable)
{
    if (credential_is_usual_path(variable->value))
        return false;
    enum credential_sign sign = credential_sign_of(variable->name, variable->value);
    if (sign == SIGN_NAMED && *variable->value != '/')
        return true;
    /* Reports need the paths of programs, and a build's folder may have a random name. */
    return sign >= SIGN_RANDOM && !strstr(runtime.executable, variable->value);
}

/* How many of the LENGTH bytes at TEXT are to be masked as VARIABLE's. Nothing is that could stand
 * there by chance, since reruns go by the names of tests and variables. */
static size_t length_to_mask(const struct variable *variable, const char *text, size_t length)
{
    size_t same = 0;
    while (same < length && same < variable->length && text[same] == variable->value[same])
        same++;
    bool is_cut = same == length && *text != '/'; /* as the system cuts a thread's name */
    bool stands_here = same == variable->length || is_cut;
    return stands_here && credential_is_distinctive(text, same) && is_credential(variable) ? same
                                                                                           : 0;
}

/* Returns how many bytes of TO it wrote: none, unless TEXT starts with a credential. */
static size_t write_mask(char *to, const char *text, size_t length)
{
    size_t longest = 0;
    const char *name = "";
    for (size_t i = 0; i < inherited->count; i++) {
        size_t found = length_to_mask(&inherited->variables[i], text, length);
        if (found > longest) {
            longest = found;
            name = inherited->variables[i].name;
        }
    }
    memset(to, '*', longest);
    for (size_t i = 0; i + 2 < longest && name[i] && name[i] != '='; i++)
        to[i + 1] = name[i];
    return longest;
}

void secrets_copy_masked(char *to, const char *text, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; inherited && at + SHORTEST_DISTINCTIVE <= length; at++) {
        if (LIKELY(!*may_start_with(text + at)) || at < copied)
            continue;
        memcpy(to + copied, text + copied, at - copied);
        copied = at + write_mask(to + at, text + at, length - at);
    }
    memcpy(to + copied, text + copied, length - copied);
}
