/* The ways in which programs print a value. */
#ifndef ENVRACE_RERUN_MASK_SPELLING_H
#define ENVRACE_RERUN_MASK_SPELLING_H

#include "base/base.h"

/* A text with some kind of escape undone. Byte I stands for the text from starts[I] to ends[I]. */
struct decoding {
    char *bytes; /* with a NUL after them */
    size_t *starts;
    size_t *ends;
    size_t size;
};

enum {
    MOST_DECODINGS = 9,
    MOST_ENCODINGS = 8
};

/* TEXT as it is, then without colours, backslash escapes, percent signs, entities and lists of
 * bytes, where it has any. Returns how many, which live in ARENA. */
size_t spelling_decode(struct arena *arena, const char *text,
                       struct decoding decodings[MOST_DECODINGS]);

/* VALUE in hex, and in base64 as it looks at any place in a longer text. Returns how many. */
size_t spelling_encode(struct arena *arena, const char *value,
                       const char *encodings[MOST_ENCODINGS]);

#endif
