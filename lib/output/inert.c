#include "output/inert.h"

#include <stdio.h>
#include <string.h>

/* "\xNN" for one byte is the worst growth; "\u{NNNN}" stands for at least two. */
enum {
    MOST_GROWTH = 4
};

struct range {
    uint32_t first;
    uint32_t last;
};

static const struct range invisible[] = {
    {0x80, 0x9f},     {0xad, 0xad},     {0x61c, 0x61c},     {0x180e, 0x180e},
    {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f},   {0xfeff, 0xfeff},
    {0xfff9, 0xfffb}, {0xfffe, 0xffff}, {0xe0000, 0xe007f},
};

/* What GitHub's runner trims before it looks for "::". */
static const struct range blank[] = {
    {' ', ' '},       {0xa0, 0xa0},     {0x1680, 0x1680}, {0x2000, 0x200a},
    {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000},
};

static bool among(uint32_t code, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

/* The length of the character at TEXT, or 0 if it is invalid. mbrtowc would obey the locale. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

bool inert_is_hash_command(const char *text)
{
    return text[0] == '#' && text[1] == '#' &&
           text[2 + strspn(text + 2, "abcdefghijklmnopqrstuvwxyz")] == '[';
}

static const char *escape(struct arena *arena, const char *text, bool only_invalid)
{
    size_t room = MOST_GROWTH * strlen(text) + 1;
    char *copy = must_allocate(room, 1);
    size_t used = 0;
    bool at_start = true;
    for (const char *at = text; *at;) {
        uint32_t code;
        size_t length = decode(at, &code);
        bool command = inert_is_hash_command(at) || (at_start && starts_with(at, "::"));
        if (!length || (!only_invalid && (code < ' ' || code == 0x7f || command))) {
            used += (size_t)snprintf(copy + used, room - used, "\\x%02x", (unsigned char)*at);
            length = 1;
        } else if (!only_invalid && among(code, invisible, COUNT_OF(invisible))) {
            used += (size_t)snprintf(copy + used, room - used, "\\u{%04x}", (unsigned)code);
        } else {
            memcpy(copy + used, at, length);
            used += length;
        }
        at_start = at_start && among(code, blank, COUNT_OF(blank));
        at += length;
    }
    const char *result = strcmp(copy, text) == 0 ? text : arena_text(arena, copy);
    free(copy);
    return result;
}

const char *inert_line(struct arena *arena, const char *text)
{
    return text ? escape(arena, text, false) : "";
}

const char *inert_utf8(struct arena *arena, const char *text)
{
    return text ? escape(arena, text, true) : "";
}

const char **inert_lines(struct arena *arena, const char *text, size_t *count)
{
    char *rest = arena_text(arena, text ? text : "");
    size_t most = 1;
    for (const char *at = rest; *at; at++)
        most += *at == '\n';
    const char **lines = (const char **)arena_allocate(arena, most, sizeof *lines);
    *count = 0;
    for (size_t i = 0; rest; i++) {
        char *line = strsep(&rest, "\n");
        size_t length = strlen(line);
        if (length && line[length - 1] == '\r')
            line[length - 1] = '\0';
        for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t'))
            *tab = ' ';
        lines[i] = inert_line(arena, line);
        if (*line)
            *count = i + 1;
    }
    return lines;
}

size_t inert_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}
