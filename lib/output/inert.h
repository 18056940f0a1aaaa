/* Names come from a trace, which anyone may have written. These functions keep them mere text. */
#ifndef ENVRACE_OUTPUT_INERT_H
#define ENVRACE_OUTPUT_INERT_H

#include "base/base.h"

/*
 * TEXT as one line of valid UTF-8 that means nothing to a terminal or a CI runner. Invalid bytes
 * and controls become \xNN, invisible and reordering characters \u{NNNN}, and the first byte of a
 * runner's command \xNN too. Applying it twice changes nothing more. NULL gives "".
 * The result is TEXT itself or lives in ARENA.
 */
const char *inert_line(struct arena *arena, const char *text);

/* TEXT with only its invalid bytes replaced, for formats that can quote the rest. */
const char *inert_utf8(struct arena *arena, const char *text);

/* The inert lines of TEXT, without the empty ones at its end. */
const char **inert_lines(struct arena *arena, const char *text, size_t *count);

/* Whether TEXT starts like ##[error] or ##vso[task], which runners obey anywhere in a line. */
bool inert_is_hash_command(const char *text);

/* The number of characters in valid UTF-8. */
size_t inert_width(const char *text);

#endif
