/* From needs to edited sources. Every patch is made anew from the files as they were first read. */
#ifndef ENVRACE_PATCH_PATCH_H
#define ENVRACE_PATCH_PATCH_H

#include "patch/needs.h"

struct changed_file {
    const struct source_file *source;
    char *text;
};

/* A dev-dependency that a package lacks. */
struct dependency {
    const char *manifest;
    const char *name;
    const char *feature; /* or NULL */
};

struct patch {
    VEC(struct changed_file) files;      /* the sources by path, and then any of cargo's */
    VEC(struct dependency) dependencies; /* it is for the caller to add them */
};

/* Notes in each need which remedy it got, and the plan. */
struct patch patch_make(struct workspace *workspace, struct needs *needs);

bool patch_equals(const struct patch *one, const struct patch *other);
void patch_free(struct patch *patch);

#endif
