#include "launch/environment.h"

#include <string.h>

static bool defines(const char *entry, const char *name)
{
    return starts_with(entry, name) && entry[strlen(name)] == '=';
}

static void terminate(struct environment *environment)
{
    VEC_PUSH(environment->entries, NULL);
    environment->entries.count--;
}

void environment_copy(struct environment *environment, char *const *from)
{
    for (; from && *from; from++)
        VEC_PUSH(environment->entries, must_copy(*from));
    terminate(environment);
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    char *entry = must_format("%s=%s", name, value); /* first, as VALUE may be the old value */
    environment_unset(environment, name);
    VEC_PUSH(environment->entries, entry);
    terminate(environment);
}

void environment_unset(struct environment *environment, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < environment->entries.count; i++) {
        char *entry = environment->entries.items[i];
        if (defines(entry, name))
            free(entry);
        else
            environment->entries.items[kept++] = entry;
    }
    environment->entries.count = kept;
    terminate(environment);
}

const char *environment_get(const struct environment *environment, const char *name)
{
    VEC_EACH (entry, environment->entries) {
        if (defines(*entry, name))
            return *entry + strlen(name) + 1;
    }
    return NULL;
}

void environment_drop_coverage(struct environment *environment)
{
    /* Unset, each would mean a file in the working folder or beside the object files. */
    environment_set(environment, "LLVM_PROFILE_FILE", "/dev/null");
    environment_set(environment, "GCOV_PREFIX", "/dev/null");
    environment_set(environment, "GCOV_ERROR_FILE", "/dev/null");
}

void environment_free(struct environment *environment)
{
    VEC_EACH (entry, environment->entries)
        free(*entry);
    VEC_FREE(environment->entries);
}
