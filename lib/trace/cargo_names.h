#ifndef ENVRACE_TRACE_CARGO_NAMES_H
#define ENVRACE_TRACE_CARGO_NAMES_H

#include <stdbool.h>
#include <string.h>

#include "trace/word_list.h"

/* Whether cargo or rustdoc would give a test binary this BASE name, whatever its harness. */
static inline bool is_cargo_test_name(const char *base)
{
    const char *hash = NULL;
    for (const char *at = base; *at; at++)
        hash = *at == '-' ? at + 1 : hash;
    return strcmp(base, "rust_out") == 0 ||
           (hash && strlen(hash) == sizeof "0123456789abcdef" - 1 &&
            !text_is_one_of(base, "build_script_*"));
}

/* Whether PATH is a binary that rustdoc makes for one run and then deletes. */
static inline bool is_doctest_binary(const char *path)
{
    return strstr(path, "/rustdoctest") && strcmp(strrchr(path, '/'), "/rust_out") == 0;
}

/* Set by `envrace audit`, to a folder. A doctest that writes a variable leaves a link to its binary
 * there, named by the hash_text() of its path, in decimal. */
#define AUDIT_VARIABLE "ENVRACE_AUDIT"

#endif
