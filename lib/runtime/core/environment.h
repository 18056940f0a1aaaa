/* Reading environ without libc, and setting the library's own variables at start-up. */
#ifndef ENVRACE_RUNTIME_CORE_ENVIRONMENT_H
#define ENVRACE_RUNTIME_CORE_ENVIRONMENT_H

#include "runtime/core/state.h"
#include "runtime/core/text.h"

/* The value of the LENGTH bytes at NAME in ENTRIES, which may be NULL. Loads each slot once, as
 * another thread may be shifting them. */
char *environment_find(char *const *entries, const char *name, size_t length);

/* What libc's getenv would return. */
char *environment_get(const char *name);

size_t environment_name_length(const char *entry);

/* Add the names for which CHILD's value does not come from PARENT's, each with its NUL. */
void environment_differences(struct text *names, char *const *parent, char *const *child);

/* Memory for entries and arrays, or NULL. Never freed, since a thread may still be reading an old
 * one. Any thread may call it. */
void *environment_lasting_memory(size_t size);

/* Only at start-up, and only for ENVRACE_ variables and the preload list. */
void environment_set_own(const char *name, const char *value);

/* Make the library's entry in the preload list absolute, as children may start in other folders. */
void environment_anchor_preload(void);

bool environment_preloads_library(char *const *entries);

/* Whether the library can walk it, where the host itself might never have. */
bool environment_is_readable(void);

/* The environment with its texts, in memory that is never freed; or NULL. Only with one thread. */
char **environment_copy(void);

#endif
