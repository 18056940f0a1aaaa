#include "base/json_bytes.h"

#include <string.h>

json_t *json_of_bytes(const char *text)
{
    if (!text)
        return json_null();
    char *wide = must_allocate(strlen(text) + 1, 2), *end = wide;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte >= 0x80)
            *end++ = (char)(0xc0 | *byte >> 6);
        *end++ = (char)(*byte >= 0x80 ? 0x80 | (*byte & 0x3f) : *byte);
    }
    json_t *json = json_string(wide);
    free(wide);
    return json;
}

char *bytes_of_json(struct arena *arena, const json_t *json)
{
    char *text = arena_text(arena, json_string_value(json)), *end = text;
    if (!text)
        return NULL;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        unsigned lead = *byte;
        if (lead > 0xc3)
            return NULL;
        *end++ = (char)(lead >= 0xc0 && byte[1] ? lead << 6 | (*++byte & 0x3fU) : lead);
    }
    *end = '\0';
    return text;
}
