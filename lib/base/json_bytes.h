/* Names may hold any byte, so in stored JSON each byte is the character with its number. */
#ifndef ENVRACE_BASE_JSON_BYTES_H
#define ENVRACE_BASE_JSON_BYTES_H

#include <jansson.h>

#include "base/base.h"

/* NULL is null, and whatever is no such string is NULL. */
json_t *json_of_bytes(const char *text);
char *bytes_of_json(struct arena *arena, const json_t *json);

#endif
