/*
 * The dev-dependencies that a patch needs. `cargo add` makes its change in a mirror, and the
 * manifests and Cargo.lock become files of the patch: printed, applied and taken back with the
 * rest.
 */
#ifndef ENVRACE_TOOLS_FIX_DEPENDENCIES_H
#define ENVRACE_TOOLS_FIX_DEPENDENCIES_H

#include "patch/patch.h"

/* One of cargo's files, as it was before any patch. */
struct cargo_file {
    const char *named; /* the path that cargo uses, which may hold a link */
    struct source_file source;
};

struct dependencies {
    char *const *command; /* the user's, which tells which cargo to run and whether offline */
    const char *scratch;
    VEC(struct cargo_file *) files;
    struct arena arena;
};

/* Add to PATCH the changes that bring in its dependencies. */
bool dependencies_add(struct dependencies *dependencies, const struct workspace *workspace,
                      struct patch *patch, struct error *error);

void dependencies_free(struct dependencies *dependencies);

#endif
