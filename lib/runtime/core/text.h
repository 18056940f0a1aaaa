/* Building strings without stdio. */
#ifndef ENVRACE_RUNTIME_CORE_TEXT_H
#define ENVRACE_RUNTIME_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/word_list.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Always terminated; what does not fit is dropped and sets cut. */
struct text {
    char *bytes;
    size_t size;
    size_t length;
    bool cut;
};

struct text text_over(char *bytes, size_t size);
void text_add(struct text *text, const char *more);
void text_add_bytes(struct text *text, const char *more, size_t length);
void text_add_number(struct text *text, uint64_t number);

/* False unless all of DIGITS is a decimal number. */
bool text_to_number(const char *digits, uint64_t *number);
bool text_starts_with(const char *text, const char *prefix);
const char *text_base_name(const char *path);

#endif
