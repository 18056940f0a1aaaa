/* A cargo workspace: its crates, and which of them a test program was built from. */
#ifndef ENVRACE_PATCH_WORKSPACE_H
#define ENVRACE_PATCH_WORKSPACE_H

#include <jansson.h>

#include "patch/rust/rust_crate.h"

struct workspace {
    const char *root; /* absolute, with no link in it */
    VEC(struct crate) crates;
    struct sources sources;
};

/* Fill a zeroed WORKSPACE from the output of `cargo metadata --no-deps`. */
void workspace_read(struct workspace *workspace, const json_t *metadata);
void workspace_free(struct workspace *workspace);

/*
 * Set CRATE to the one that PROGRAM tests, or to NULL if it is none of the workspace's. False if
 * one of its sources is newer than the build, since the recording may then tell of other code.
 */
bool workspace_find_crate(struct workspace *workspace, const char *program, struct crate **crate,
                          struct error *error);

/* Whether FILE lies within the workspace. No other is ever edited. */
bool workspace_holds(const struct workspace *workspace, const struct source_file *file);

#endif
