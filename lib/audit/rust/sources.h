/* The Rust files of a workspace, and the calls in them. */
#ifndef ENVRACE_AUDIT_RUST_SOURCES_H
#define ENVRACE_AUDIT_RUST_SOURCES_H

#include "audit/rust/calls.h"

/* Zero-initialise it. */
struct rust_sources {
    rust_call_list calls;
    example_list examples;
    VEC(const char *) unreadable; /* files and folders */
    struct map files;             /* by path: the range of its calls */
    struct arena arena;
};

/* The root of the cargo workspace around FOLDER, an absolute path; or NULL. */
const char *rust_sources_find_root(struct arena *arena, const char *folder);

/* Read every Rust file below FOLDER, but for what cargo has built or vendored. Following the `mod`
 * declarations instead would miss the files that a macro or a build script names. */
void rust_sources_add_tree(struct rust_sources *sources, const char *folder);

/* The calls of the file at PATH, which is read if it is new. Valid until another is read. */
rust_call_list rust_sources_of_file(struct rust_sources *sources, const char *path);

void rust_sources_free(struct rust_sources *sources);

#endif
