/* Telling what a program is from its read-only data, which stripping leaves alone. */
#ifndef ENVRACE_RUNTIME_PLATFORM_HOST_TEXT_H
#define ENVRACE_RUNTIME_PLATFORM_HOST_TEXT_H

#include <stdbool.h>
#include <stddef.h>

struct host_text {
    const char *bytes;
    size_t size;
};

/* PART must not be empty. */
bool host_text_contains(struct host_text text, const char *part);

bool host_text_shows_rust(struct host_text constants);
bool host_text_shows_libtest(struct host_text constants);
bool host_text_shows_mimic(struct host_text constants);

#endif
