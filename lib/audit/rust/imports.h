/* The names that a Rust file brings in with `use`, whichever of its scopes does so. */
#ifndef ENVRACE_AUDIT_RUST_IMPORTS_H
#define ENVRACE_AUDIT_RUST_IMPORTS_H

#include "patch/rust/rust_tokens.h"

/* `use ...::module::item as name`. For a glob, ITEM and NAME are NULL. */
struct import {
    const char *module; /* "" if the item is a crate */
    const char *item;
    const char *name;
};

typedef VEC(struct import) import_list;

void imports_read(struct arena *arena, const struct token *edge, import_list *imports);

/* Whether TOKEN is the keyword of a `use` declaration. */
bool imports_begin_at(const struct token *token);

#endif
